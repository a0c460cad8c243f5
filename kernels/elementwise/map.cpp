#include "kernels/elementwise/map.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/support/names.hpp"
#include "kernels/registry/axes.hpp"
#include "kernels/registry/dtypes.hpp"

namespace tenon::kernels {
namespace {

constexpr std::size_t max_tensors = max_map_inputs + 1;
using MapAxis = Axis<max_tensors>;

/// The ranks that the kernel is compiled for. The host walks any further axes.
int kernel_rank(std::size_t axes) {
  if (axes <= 3) return std::max<int>(axes, 1);
  return axes <= 5 ? 5 : 8;
}

std::string define_function(const Formula& formula, std::span<const Layout> inputs) {
  std::string parameters;
  std::string promotions;
  for (std::size_t input = 0; input < std::max<std::size_t>(inputs.size(), 1); ++input) {
    parameters += format(", auto raw{}", input);
    const bool is_direct =
        formula.keeps_precision && inputs[input].rank() == 0 && inputs[input].dtype != formula.work;
    promotions += format("[[maybe_unused]] const auto x{0} = {1}(raw{0});\n", input,
                         is_direct ? "cast<T>" : "promoted<Work>");
  }
  return format(R"(
namespace tenon::kernels::elementwise_map {{
struct Function {{
  template <typename Work, typename Out, typename T>
  TN_INLINE static auto apply(T a, T b{}) {{
    {}
#line 1 "expression"
    return {};
  }}
}};
}})",
                parameters, promotions, formula.expression);
}

/// Cores take one long run each, a few times over. Other devices want many short blocks.
LaunchShape shape_for(i64 bytes, const CertifiedDevice& device) {
  if (device.target().execution == TN_EXECUTION_LOOPS) {
    const i64 most = 4 * i64{std::max(device.info().compute_units, 1U)};
    return {.grid = std::min(ceil_div(bytes, 64 << 10), most), .block = 1};
  }
  const i64 threads = std::min(device.info().max_block_threads, 256U);
  return {.grid = device.fit_grid(ceil_div(bytes, threads * 64), threads), .block = threads};
}

/// A `Walk` over `axes`, for the tensors in those slots of theirs.
std::vector<u64> write_walk(const Formula& formula, std::span<const MapAxis> axes,
                            std::span<const std::size_t> slots) {
  std::vector<u64> words(formula.scalars.begin(), formula.scalars.end());
  for (const MapAxis& axis : axes) words.push_back(axis.extent);
  for (const std::size_t slot : slots) {
    for (const MapAxis& axis : axes) words.push_back(axis.strides[slot]);
  }
  return words;
}

}  // namespace

u64 to_scalar(const Request& request, std::string_view name, tn_dtype work) {
  const double real = request.real(name);
  if (work == TN_DTYPE_F64) return std::bit_cast<u64>(real);
  if (category_of(work) == Category::floating) {
    if (std::isfinite(real) && std::fabs(real) > std::numeric_limits<f32>::max()) {
      fail(TN_ERROR_INVALID_ARGUMENT, "'{}' is {}, which is too large for {}", name, real,
           dtype_name(work));
    }
    return std::bit_cast<u32>(static_cast<f32>(real));
  }
  if (request.attribute(name).kind == TN_ATTRIBUTE_INTEGER) return request.integer(name);
  if (real != std::trunc(real) || std::fabs(real) >= 0x1p63) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' is {}, and must be a 64-bit integer for {}", name, real,
         dtype_name(work));
  }
  return static_cast<i64>(real);
}

u64 to_held_scalar(const Request& request, std::string_view name, tn_dtype work) {
  const u64 bits = to_scalar(request, name, work);
  if (category_of(work) != Category::integer || dtype_bytes(work) >= 8) return bits;
  const i64 values = i64{1} << (8 * dtype_bytes(work));
  const i64 lowest = without_sign(work) == work ? 0 : -values / 2;
  if (const auto whole = static_cast<i64>(bits); whole < lowest || whole >= lowest + values) {
    fail(TN_ERROR_INVALID_ARGUMENT, "'{}' is {}, which {} cannot hold", name, whole,
         dtype_name(work));
  }
  return bits;
}

Extents broadcast_all(std::span<const Layout> inputs) {
  if (inputs.size() > max_map_inputs) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} inputs are too many: the limit is {}", inputs.size(),
         max_map_inputs);
  }
  Extents extents;
  for (const Layout& input : inputs) {
    for (const Layout& earlier : inputs.first(&input - inputs.data())) {
      if (broadcast(earlier.extents, input.extents)) continue;
      fail(TN_ERROR_INVALID_ARGUMENT,
           "'{}' of shape {} does not broadcast with '{}' of shape {}: from the right, extents "
           "must be equal or 1",
           earlier.name, to_text(earlier.extents), input.name, to_text(input.extents));
    }
    extents = broadcast(extents, input.extents).value_or(extents);
  }
  return extents;
}

Runner prepare_map(const CertifiedDevice& device, const Formula& formula,
                   std::span<const Layout> inputs, const Layout& out) {
  // `out` fills the slots that no input takes, the last among them.
  std::array<const Layout*, max_tensors> layouts;
  layouts.fill(&out);
  std::vector<std::size_t> slots;
  std::vector<i64> bytes;
  std::string types = device_type(out.dtype);
  for (const Layout& input : inputs) {
    layouts[slots.size()] = &input;
    types += ", " + device_type(input.dtype);
    slots.push_back(slots.size());
  }
  slots.push_back(slots.size());
  bytes.reserve(slots.size());
  for (const std::size_t slot : slots) bytes.push_back(dtype_bytes(layouts[slot]->dtype));

  std::vector<MapAxis> axes = merged_axes(layouts);
  const std::size_t rank = kernel_rank(axes.size());
  if (axes.size() < rank) axes.insert(axes.begin(), rank - axes.size(), MapAxis{});
  const std::vector<u64> walk = write_walk(formula, std::span{axes}.last(rank), slots);
  axes.resize(axes.size() - rank);
  i64 count = out.count();
  for (const MapAxis& axis : axes) count /= axis.extent;

  const Kernel kernel = device.kernel(
      "kernels/elementwise/map.kernel.cpp",
      format("{0}::map<{0}::Function, {1}, {2}, {3}>", "tenon::kernels::elementwise_map",
             device_type(formula.work), rank, types),
      define_function(formula, inputs));
  const LaunchShape shape = shape_for(count * std::ranges::max(bytes), device);

  return [=](const Stream& stream, std::span<const u64> origins) {
    for_each_offset<max_tensors>(axes, [&](const std::array<i64, max_tensors>& offsets) {
      std::array<u64, max_tensors> at;
      std::array<tn_argument, max_tensors + 1> arguments{
          tn_argument{walk.data(), walk.size() * sizeof(u64), TN_ARGUMENT_VALUE, TN_DTYPE_OPAQUE}};
      for (std::size_t slot = 0; slot < bytes.size(); ++slot) {
        at[slot] = origins[slot] + offsets[slot] * bytes[slot];
        // The kernel takes the output before the inputs.
        arguments[1 + (slot + 1) % bytes.size()] = pointer_argument(at[slot]);
      }
      stream.launch_with(kernel, shape, std::span{arguments}.first(1 + bytes.size()));
    });
  };
}

}  // namespace tenon::kernels
