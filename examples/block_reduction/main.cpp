// Sums a million numbers with a block reduction.
#include <cstdio>
#include <numeric>
#include <vector>

#include <tenon/tenon.hpp>

extern "C" const tn_source_files block_reduction_kernels;

int main() try {
  std::vector<int> values(1'000'003);
  for (int index = 0; index < std::ssize(values); ++index) values[index] = index % 101 - 40;

  const tenon::Stream stream{tenon::select_device()};
  const auto source = tenon::Source::embedded(block_reduction_kernels, "sum.kernel.cpp");
  const auto sum = tenon::Module{stream.device(), source}.kernel("sum");

  const auto total = stream.allocate<int>(1);
  stream.fill(total, 0);
  const tenon::u32 blocks = 4 * stream.device().info().compute_units;
  stream.launch(sum, {.grid = blocks, .block = 128}, stream.upload(values), std::ssize(values),
                total);

  const int found = stream.download(total)[0];
  const int expected = std::accumulate(values.begin(), values.end(), 0);
  std::printf("%s sums to %d, and the host to %d\n", stream.device().id().c_str(), found, expected);
  return found == expected ? 0 : 1;
} catch (const tenon::Error& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
