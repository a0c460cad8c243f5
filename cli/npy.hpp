/// \file
/// NumPy's `.npy` files.
#pragma once

#include <string>

#include "cli/array.hpp"

namespace tenon::cli {

/// Takes versions 1 to 3, in either byte order and either axis order, from a file or a pipe. It
/// allocates only for bytes that are there, and throws TN_ERROR_INVALID_ARGUMENT for anything else.
Array read_npy(const std::string& path);

/// The file appears whole or not at all. bf16 and fp8, which NumPy lacks, are widened to f32.
void write_npy(const std::string& path, Array array);

}  // namespace tenon::cli
