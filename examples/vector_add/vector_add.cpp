// Adds two vectors on the best device, with a kernel that is compiled at run time.
#include <cstdio>
#include <vector>

#include <tenon/tenon.hpp>

constexpr const char* source = R"(
#include <tenon/device.hpp>
using namespace tenon;

template <typename T>
TN_KERNEL void vector_add(const T* lhs, const T* rhs, T* out, int size) {
  const auto i = global_idx().x;
  if (i < size) out[i] = lhs[i] + rhs[i];
})";

int main() try {
  const int n = 1000;
  std::vector<float> lhs(n);
  std::vector<float> rhs(n);
  for (int i = 0; i < n; ++i) {
    lhs[i] = static_cast<float>(i);
    rhs[i] = 0.5F * lhs[i];
  }

  const tenon::Stream stream{tenon::select_device()};
  const auto add = tenon::Module{stream.device(), source}.kernel("vector_add<float>");
  const auto out = stream.allocate<float>(n);
  stream.launch(add, {.grid = tenon::ceil_div(n, 128), .block = 128}, stream.upload(lhs),
                stream.upload(rhs), out, n);
  const std::vector<float> sums = stream.download(out);

  int wrong = 0;
  for (int i = 0; i < n; ++i) wrong += sums[i] != lhs[i] + rhs[i] ? 1 : 0;
  std::printf("%d sums on %s: %d are wrong\n", n, stream.device().id().c_str(), wrong);
  return wrong == 0 ? 0 : 1;
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
