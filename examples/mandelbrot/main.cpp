// Draws the Mandelbrot set with Simd, into a greyscale image: mandelbrot [FILE.pgm]
#include <cmath>
#include <complex>
#include <cstdio>
#include <fstream>
#include <vector>

#include <tenon/tenon.hpp>

extern "C" const tn_source_files mandelbrot_kernels;

namespace {

constexpr int width = 903;  // No multiple of any vector's length.
constexpr int height = 681;
constexpr int inside = 255;

int steps_on_host(int row, int column) {
  const int above_axis = row - height / 2;
  const std::complex point{column * 3.0 / width - 2.25, above_axis * 3.0 / width};
  int steps = 0;
  for (auto z = point; steps < inside && std::norm(z) <= 4; z = z * z + point) ++steps;
  return steps;
}

/// At the set's edge, rounding decides. Elsewhere the device must agree with the host.
bool agrees_with_host(const std::vector<tenon::u8>& steps) {
  int samples = 0;
  int differences = 0;
  for (int pixel = 0; pixel < width * height; pixel += 41, ++samples) {
    differences += steps[pixel] != steps_on_host(pixel / width, pixel % width) ? 1 : 0;
  }
  return differences * 100 < samples;
}

bool write_image(const char* path, const std::vector<tenon::u8>& steps) {
  std::ofstream image{path, std::ios::binary};
  image << "P5 " << width << ' ' << height << " 255\n";
  for (const int count : steps) {
    image.put(static_cast<char>(count == inside ? 0 : std::lround(46 * std::log(count + 1))));
  }
  return image.flush().good();
}

}  // namespace

int main(int count, char** arguments) try {
  const char* path = count > 1 ? arguments[1] : "mandelbrot.pgm";
  const tenon::Stream stream{tenon::select_device()};
  const auto source = tenon::Source::embedded(mandelbrot_kernels, "mandelbrot.kernel.cpp");
  const auto mandelbrot = tenon::Module{stream.device(), source}.kernel("mandelbrot");

  const auto pixels = stream.allocate<tenon::u8>(width * height);
  stream.launch(mandelbrot, {.grid = height, .block = 128}, pixels, width);
  const std::vector<tenon::u8> steps = stream.download(pixels);

  if (!agrees_with_host(steps)) throw std::runtime_error{"the image differs from the host's"};
  if (!write_image(path, steps)) throw std::runtime_error{std::string{"cannot write "} + path};
  std::printf("drew %s on %s\n", path, stream.device().id().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
