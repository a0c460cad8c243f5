// Multiplies two matrices with a kernel written on Tensor, and checks every element on the host.
#include <cstdio>
#include <vector>

#include <tenon/tenon.hpp>

extern "C" const tn_source_files tiled_matmul_kernels;

namespace {

// No extent is a multiple of the kernel's tiles.
constexpr int m = 150;
constexpr int n = 97;
constexpr int k = 203;

// Small integers keep the sums exact.
std::vector<float> make_matrix(int elements, int period) {
  std::vector<float> matrix(elements);
  for (int i = 0; i < elements; ++i) matrix[i] = static_cast<float>(i % period - 5);
  return matrix;
}

int count_wrong(const std::vector<float>& c, const std::vector<float>& a,
                const std::vector<float>& b) {
  int wrong = 0;
  for (int row = 0; row < m; ++row) {
    for (int column = 0; column < n; ++column) {
      float sum = 0;
      for (int p = 0; p < k; ++p) sum += a[row * k + p] * b[p * n + column];
      wrong += c[row * n + column] != sum ? 1 : 0;
    }
  }
  return wrong;
}

}  // namespace

int main() try {
  const tenon::Stream stream{tenon::select_device()};
  const auto source = tenon::Source::embedded(tiled_matmul_kernels, "matmul.kernel.cpp");
  const tenon::Kernel matmul = tenon::Module{stream.device(), source}.kernel("tiled_matmul");

  const std::vector<float> a = make_matrix(m * k, 11);
  const std::vector<float> b = make_matrix(k * n, 13);
  const auto c = stream.allocate<float>(m * n);
  stream.launch(matmul, {.grid = {tenon::ceil_div(n, 64), tenon::ceil_div(m, 64)}, .block = 256}, c,
                stream.upload(a), stream.upload(b), m, n, k);

  const int wrong = count_wrong(stream.download(c), a, b);
  std::printf("%d x %d x %d on %s: %d of %d elements are wrong\n", m, n, k,
              stream.device().id().c_str(), wrong, m * n);
  return wrong == 0 ? 0 : 1;
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
