/// \file
/// What Clang is given for a request: its options, and the text around the user's source.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/compiler/source_tree.hpp"
#include "core/protocol/target.hpp"

namespace tenon::compiler {

/// Options for `clang -cc1`.
using Arguments = std::vector<std::string>;

Arguments operator+(Arguments arguments, const Arguments& more);

/// The language and the target. Every run of the front end starts with these.
Arguments target_arguments(const protocol::Target& target);

/// The user's defines that configure the device library, and so must reach the prelude.
Arguments library_defines(const protocol::Source& source);

/// What precedes every source: <tenon/device.hpp>, and the rows that the target binds to C++.
std::string prelude_text(const protocol::Target& target);

/// The user's defines, as a header that follows the prelude.
std::string defines_text(const protocol::Source& source);

/// Where the user's `#include` lines look.
Arguments include_arguments(const protocol::Source& source);

/// The namespace, at the end of the source, that has a `detail::Request` for each kernel.
inline constexpr std::string_view request_namespace = "tenon_requests";
/// The file in which errors in those requests appear. Its line N asks for the Nth kernel.
inline const std::string request_file = paths::generated + "requests";

/// Throws TN_ERROR_NOT_FOUND for a name that is not even shaped like one.
std::string requests_text(std::span<const std::string> kernels);

}  // namespace tenon::compiler
