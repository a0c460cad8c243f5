/// \file
/// The Python dictionary at the start of a `.npy` file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/types.h>

namespace tenon::cli {

struct NpyHeader {
  tn_dtype dtype = TN_DTYPE_OPAQUE;
  std::vector<std::int64_t> extents;
  bool foreign_byte_order = false;
  bool fortran_order = false;
};

/// Throws TN_ERROR_INVALID_ARGUMENT, with a message that starts with `path`.
NpyHeader parse_npy_header(std::string_view text, const std::string& path);

bool numpy_has(tn_dtype dtype);
/// For an array in the host's byte order, with the last axis fastest.
std::string format_npy_header(tn_dtype dtype, const std::vector<std::int64_t>& extents);

}  // namespace tenon::cli
