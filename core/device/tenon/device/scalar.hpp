/// \file
/// The built-in number types under their short names, and `DType`.
#pragma once

#include <tenon/types.h>

namespace tenon {

// The same types as <cstdint>'s, which tenon-compile makes alike on every target.
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long;
using f32 = float;
using f64 = double;

static_assert(sizeof(i64) == 8);

/// An element type as a value. A class stands for one, in kernel signatures too, by declaring
/// `static constexpr DType scalar_dtype`.
enum class DType : i32 {
  opaque = TN_DTYPE_OPAQUE,
#define TN_DECLARE_DTYPE(enumerator, name, value, bytes) name = (value),
  TN_DTYPES(TN_DECLARE_DTYPE)
#undef TN_DECLARE_DTYPE
};

}  // namespace tenon
