/// \file
/// A dense array on the host, and conversions between its element types.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/types.h>

namespace tenon::cli {

/// In the host's byte order, with the last axis fastest.
struct Array {
  tn_dtype dtype = TN_DTYPE_OPAQUE;
  std::vector<std::int64_t> extents;
  std::string bytes;
};

/// Throws if the count does not fit in 63 bits. `name` is for that message.
std::uint64_t count_bytes(tn_dtype dtype, const std::vector<std::int64_t>& extents,
                          std::string_view name);

/// A type that arrays can be converted to. Throws an error that lists them.
tn_dtype parse_element_type(std::string_view text);

/// Floats round to nearest even. Integers throw for a value that they cannot hold exactly; `name`
/// is for that message.
Array convert(Array array, tn_dtype dtype, std::string_view name);

/// A 0-d array from `-5`, `0x1f`, `2.5e3`, `nan` or `true`. Throws unless `dtype` can hold it.
Array parse_number(tn_dtype dtype, std::string_view text, std::string_view name);

}  // namespace tenon::cli
