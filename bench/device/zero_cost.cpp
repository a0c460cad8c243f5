#include "bench/device/cases.hpp"
#include "bench/device/sample.kernel.hpp"
#include "core/support/text.hpp"

namespace tenon::bench {
namespace {

Kernel load(const Device& device, std::string_view file, const std::string& name) {
  return Module{device, Source::embedded(device_bench_sources, file)}.kernel(name);
}

void compare_at(Bench& bench, i32 size) {
  const std::string name = format("tensor_matmul/f32/{}", size);
  if (!bench.wants(name)) return;
  const Stream& stream = bench.stream();
  const Kernel ours =
      load(bench.device(), "examples/tiled_matmul/matmul.kernel.cpp", "tiled_matmul");
  const Kernel peer =
      load(bench.device(), "bench/device/indexed_matmul.kernel.cpp", "indexed_matmul");

  const i64 elements = i64{size} * size;
  std::vector<f32> inputs(2 * elements);
  for (i64 i = 0; i < 2 * elements; ++i) inputs[i] = sample(i);
  const Buffer<f32> both = stream.upload(inputs);
  const Buffer<f32> a = both.view(0, elements);
  const Buffer<f32> b = both.view(elements, elements);
  const Buffer<f32> c = stream.allocate<f32>(elements);
  const auto run = [&](const Kernel& kernel) {
    const i32 tiles = ceil_div(size, 64);
    stream.launch(kernel, {.grid = {tiles, tiles}, .block = 256}, c, a, b, size, size, size);
  };

  // The samples' products and sums are exact.
  const auto check = [&](const Kernel& kernel) {
    stream.fill(c, 1e30F);
    run(kernel);
    const std::vector<f32> product = stream.download(c);
    for (i64 at = elements - 1; at >= 0; at -= 1021) {
      f32 sum = 0;
      for (i64 p = 0; p < size; ++p)
        sum += inputs[at / size * size + p] * inputs[elements + p * size + at % size];
      if (product[at] != sum)
        fail(TN_ERROR_INTERNAL, "{} gave {} at {}, not {}", kernel.name(), product[at], at, sum);
    }
  };
  bench.compare({.name = name,
                 .check =
                     [&] {
                       check(ours);
                       check(peer);
                     },
                 .ours = [&](std::size_t) { run(ours); },
                 .peers = {{"hand-written indices", [&](std::size_t) { run(peer); }}},
                 .flops = 2.0 * size * size * size,
                 .method = {.samples = 41}});
}

}  // namespace

void compare_tensor_with_indices(Bench& bench) {
  const bool is_cpu = bench.device().target().execution == TN_EXECUTION_LOOPS;
  const i32 size = is_cpu ? 512 : 2048;
  compare_at(bench, size);
  compare_at(bench, size - 13);
}

}  // namespace tenon::bench
