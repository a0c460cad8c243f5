/// \file
/// Element types and capabilities by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tenon/types.h>

namespace tenon {

/// `f32`, `bool`; `opaque` for a value that is no known type.
std::string_view dtype_name(tn_dtype dtype);
/// 0 for a value that is no known type.
std::size_t dtype_bytes(tn_dtype dtype);
std::optional<tn_dtype> parse_dtype(std::string_view name);

std::vector<std::string> capability_names(tn_capabilities capabilities);

}  // namespace tenon
