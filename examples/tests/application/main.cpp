#include <cstdio>

#include <tenon/conformance.h>
#include <tenon/kernels.hpp>

#include "Squares.hpp"

extern "C" const tn_source_files sources;

int main() {
  const tenon::Stream stream{tenon::select_device()};
  tenon::check(tn_conformance_certify(stream.device().get(), nullptr));
  const auto x = stream.upload(std::vector<float>{2});
  const auto y = stream.allocate<float>(1);
  const tenon::Module module{stream.device(),
                             tenon::Source::embedded(sources, "square.kernel.cpp")};
  stream.launch(module.kernel("square"), {}, x);
  stream.launch(Squares{stream.device()}.square, {}, x);
  tenon::matmul(stream, {x, {1, 1}}, {x, {1, 1}}, {y, {1, 1}});
  std::printf("%g\n", stream.download(y)[0]);
}
