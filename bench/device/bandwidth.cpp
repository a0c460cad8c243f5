#include <algorithm>

#include "bench/device/cases.hpp"
#include "bench/device/sample.kernel.hpp"
#include "core/support/narrow_float.hpp"
#include "core/support/text.hpp"

namespace tenon::bench {
namespace {

/// Each operand is far larger than any cache, so no buffers need rotating.
constexpr i64 operand_bytes = i64{512} << 20;
constexpr i64 rows = 16384;

template <typename T>
double to_double(T value) {
  if constexpr (std::is_same_v<T, f32>) {
    return value;
  } else {
    return decode_narrow_float(T::scalar_dtype, value.bits);
  }
}

/// The cases for one type of element. The launches follow the advice in docs/layouts.md.
template <typename T>
class BandwidthCases {
 public:
  BandwidthCases(Bench& bench, std::string type) : bench_{bench}, type_{std::move(type)} {}

  void run() {
    compare_elementwise(
        "add", 3, [&] { add(columns); }, [](i64 at) { return sample(at) + sample(size + at); });
    compare_elementwise(
        "add_row", 2, [&] { add(0); },
        [](i64 at) { return sample(at) + sample(size + at % columns); });
    compare_elementwise("scale", 2, [&] { halve(0); }, [](i64 at) { return sample(at) / 2; });
    compare_elementwise(
        "scale_misaligned", 2, [&] { halve(1); }, [](i64 at) { return sample(at + 1) / 2; });

    compare_reduce("inner", rows, columns, 1, [&] {
      launch(sum_rows, reduce_blocks(), totals_, operand(0), rows, columns, i64{1});
    });
    compare_reduce("outer", columns, 1, columns, [&] {
      const i64 parts = column_parts();
      launch(sum_columns, reduce_blocks(), partials_, operand(0), rows, columns, parts);
      launch(finish_columns, units(), totals_, partials_, parts, columns, i64{1});
    });
    compare_reduce("all", 1, 0, 1, [&] {
      const i64 parts = reduce_blocks();
      launch(sum_rows, parts, partials_, operand(0), i64{1}, size, parts);
      launch(finish_rows, 1, totals_, partials_, i64{1}, parts, i64{1});
    });
  }

 private:
  static constexpr i64 size = operand_bytes / sizeof(T);
  static constexpr i64 columns = size / rows;

  enum Role : std::uint8_t {
    write_samples,
    plain_copy,
    add_rows,
    scale,
    sum_rows,
    sum_columns,
    finish_rows,
    finish_columns
  };

  const Stream& stream() const { return bench_.stream(); }
  bool is_cpu() const { return bench_.device().target().execution == TN_EXECUTION_LOOPS; }
  i64 units() const { return bench_.device().info().compute_units; }
  Buffer<T> operand(i64 index) const { return operands_.view(index * size, size); }

  i64 reduce_blocks() const { return (is_cpu() ? 8 : 32) * units(); }
  i64 elementwise_blocks() const { return is_cpu() ? 8 * units() : operand_bytes / 16384; }
  i64 column_parts() const { return is_cpu() ? 4 * units() : 16; }

  template <typename... Arguments>
  void launch(Role role, i64 blocks, const Arguments&... arguments) const {
    const LaunchShape shape{.grid = blocks, .block = is_cpu() ? 1 : 256};
    stream().launch(kernels_[role], shape, arguments...);
  }

  void add(i64 pitch) const {
    launch(add_rows, elementwise_blocks(), operand(2), operand(0), operand(1), rows, columns,
           pitch);
  }

  void halve(i64 first) const {
    launch(scale, elementwise_blocks(), operand(2), operands_.view(first, size), size, 0.5F);
  }

  /// Makes what the first wanted case needs, and restores the data that the copies overwrite.
  void prepare() {
    if (kernels_.empty()) {
      const Module module{bench_.device(), Source::embedded(device_bench_sources,
                                                            "bench/device/bandwidth.kernel.cpp")};
      kernels_ = module.kernels({format("write_samples<{}>", type_), "plain_copy",
                                 format("add<{}>", type_), format("scale<{}>", type_),
                                 format("sum<1, {}>", type_), format("sum<0, {}>", type_),
                                 "sum<1, float>", "sum<0, float>"});
      operands_ = Buffer<T>{bench_.device(), 3 * size};
      partials_ = Buffer<f32>{bench_.device(), static_cast<u64>(column_parts() * columns)};
      totals_ = Buffer<f32>{bench_.device(), std::max(rows, columns)};
    }
    launch(write_samples, elementwise_blocks(), operands_, 3 * size);
    stream().fill(totals_, 1e30F);
  }

  void compare(const std::string& name, i64 bytes, const std::function<void()>& ours,
               const std::function<void()>& check) {
    if (!bench_.wants(name)) return;
    prepare();
    const Buffer<u32> words = operands_.template as<u32>();
    const i64 count = bytes / 2 / sizeof(u32);
    const Buffer<u32> from = words.view(0, count);
    const Buffer<u32> to = words.view(words.size() - count, count);
    const i64 blocks = is_cpu() ? 8 * units() : ceil_div(count, 256 * 4);
    const auto copy_kernel = [&](std::size_t) { launch(plain_copy, blocks, to, from, count); };
    bench_.compare({.name = name,
                    .check =
                        [&] {
                          ours();
                          check();
                        },
                    .ours = [&](std::size_t) { ours(); },
                    .peers = {{"the device's copy", [&](std::size_t) { stream().copy(to, from); }},
                              {"a plain copy kernel", copy_kernel}},
                    .bytes = static_cast<double>(bytes)});
  }

  /// `operands` counts those that are read or written whole.
  void compare_elementwise(std::string_view operation, i64 operands,
                           const std::function<void()>& ours, float (*expected)(i64)) {
    const std::string name = format("elementwise/{}/{}", operation, type_);
    compare(name, operands * operand_bytes, ours, [&] {
      for (i64 row = rows - 1; row >= 0; row -= 381) {
        i64 at = row * columns;
        for (const T value : stream().download(operand(2).view(at, columns))) {
          // Such sums and halves of samples are exact in bf16 too.
          if (to_double(value) != expected(at++))
            fail(TN_ERROR_INTERNAL, "{} is wrong at {}", name, at - 1);
        }
      }
    });
  }

  /// Result `r` sums the elements from `r * result_step` on that are `element_step` apart.
  void compare_reduce(std::string_view axis, i64 results, i64 result_step, i64 element_step,
                      const std::function<void()>& ours) {
    const std::string name = format("reduce/{}/{}", axis, type_);
    compare(name, operand_bytes, ours, [&] {
      const std::vector<f32> totals = stream().download(totals_);
      for (i64 result = results - 1; result >= 0; result -= 127) {
        double sum = 0;
        for (i64 i = 0; i < size / results; ++i)
          sum += sample(result * result_step + i * element_step);
        if (totals[result] != sum)
          fail(TN_ERROR_INTERNAL, "{} gave {} at {}, not {}", name, totals[result], result, sum);
      }
    });
  }

  Bench& bench_;
  std::string type_;
  std::vector<Kernel> kernels_;  ///< By `Role`.
  Buffer<T> operands_;           ///< Two inputs and an output.
  Buffer<f32> partials_;
  Buffer<f32> totals_;
};

}  // namespace

void compare_algorithms_with_copy(Bench& bench) {
  BandwidthCases<f32>{bench, "f32"}.run();
  BandwidthCases<bf16>{bench, "bf16"}.run();
}

}  // namespace tenon::bench
