#include "driver/tensor_map.hpp"

#include <bit>
#include <cstdint>
#include <string>

namespace tenon::nvidia {
namespace {

constexpr std::uint64_t alignment = 16;
constexpr std::uint64_t max_extent = std::uint64_t{1} << 32;
constexpr std::uint64_t stride_limit = std::uint64_t{1} << 40;
constexpr std::uint32_t max_tile_extent = 256;

[[noreturn]] void refuse(const std::string& field, std::uint64_t value, const char* rule) {
  throw Error{TN_ERROR_INVALID_ARGUMENT, "the tensor map's " + field + " is " +
                                             std::to_string(value) + ", and must be " + rule};
}

struct Element {
  int type;
  std::uint32_t bytes;
};

/// The engine only moves most types, so any of the same width can stand in.
Element element_of(tn_dtype dtype) {
  switch (dtype) {
    case TN_DTYPE_BOOL:
    case TN_DTYPE_I8:
    case TN_DTYPE_U8:
    case TN_DTYPE_F8_E4M3FN:
    case TN_DTYPE_F8_E4M3FNUZ:
    case TN_DTYPE_F8_E5M2:
    case TN_DTYPE_F8_E5M2FNUZ:
    case TN_DTYPE_F8_E3M4:
      return {cuda::tensor_map_u8, 1};
    case TN_DTYPE_I16:
    case TN_DTYPE_U16:
      return {cuda::tensor_map_u16, 2};
    case TN_DTYPE_F16:
      return {cuda::tensor_map_f16, 2};
    case TN_DTYPE_BF16:
      return {cuda::tensor_map_bf16, 2};
    case TN_DTYPE_I32:
      return {cuda::tensor_map_i32, 4};
    case TN_DTYPE_U32:
      return {cuda::tensor_map_u32, 4};
    case TN_DTYPE_F32:
      return {cuda::tensor_map_f32, 4};
    case TN_DTYPE_I64:
      return {cuda::tensor_map_i64, 8};
    case TN_DTYPE_U64:
      return {cuda::tensor_map_u64, 8};
    case TN_DTYPE_F64:
      return {cuda::tensor_map_f64, 8};
    default:
      refuse("dtype", dtype, "a number type of at most 8 bytes");
  }
}

int swizzle_of(std::uint32_t bytes) {
  switch (bytes) {
    case 0:
      return cuda::swizzle_none;
    case 32:
      return cuda::swizzle_32;
    case 64:
      return cuda::swizzle_64;
    case 128:
      return cuda::swizzle_128;
    default:
      refuse("swizzle_bytes", bytes, "0, 32, 64 or 128");
  }
}

void check_axis(const tn_tensor_map_info& info, std::uint32_t axis) {
  const auto field = [&](const char* name) { return name + ("[" + std::to_string(axis) + "]"); };
  if (info.extents[axis] == 0 || info.extents[axis] > max_extent) {
    refuse(field("extents"), info.extents[axis], "from 1 to 2^32");
  }
  if (info.tile[axis] == 0 || info.tile[axis] > max_tile_extent) {
    refuse(field("tile"), info.tile[axis], "from 1 to 256");
  }
  const std::uint64_t stride = info.stride_bytes[axis];
  if (axis > 0 && (stride % alignment != 0 || stride >= stride_limit)) {
    refuse(field("stride_bytes"), stride, "a multiple of 16 below 2^40");
  }
}

void check_limits(const tn_tensor_map_info& info, std::uint32_t element_bytes) {
  if (info.rank == 0 || info.rank > TN_TENSOR_MAP_MAX_RANK) {
    refuse("rank", info.rank, "from 1 to 5");
  }
  if (info.address == 0 || info.address % alignment != 0) {
    refuse("address", info.address, "a multiple of 16 other than 0");
  }
  for (std::uint32_t axis = 0; axis < info.rank; ++axis) check_axis(info, axis);

  const std::uint32_t row_bytes = info.tile[0] * element_bytes;
  if (row_bytes % alignment != 0) refuse("tile[0] in bytes", row_bytes, "a multiple of 16");
  if (info.swizzle_bytes != 0 && row_bytes > info.swizzle_bytes) {
    refuse("tile[0] in bytes", row_bytes, "at most swizzle_bytes");
  }
}

}  // namespace

tn_tensor_map encode_tensor_map(const Device& device, const tn_tensor_map_info& info) {
  const Element element = element_of(info.dtype);
  const int swizzle = swizzle_of(info.swizzle_bytes);
  check_limits(info, element.bytes);

  constexpr std::uint32_t every_element[TN_TENSOR_MAP_MAX_RANK] = {1, 1, 1, 1, 1};
  cuda::TensorMap map{};
  device.call(api.tensor_map_encode, &map, element.type, info.rank,
              reinterpret_cast<void*>(info.address), info.extents, info.stride_bytes + 1, info.tile,
              every_element, cuda::interleave_none, swizzle, cuda::l2_promotion_128,
              cuda::fill_with_zero);
  return std::bit_cast<tn_tensor_map>(map);
}

}  // namespace tenon::nvidia
