/// \file
/// How tenon-compile asks for a kernel in C++, so that Clang instantiates it and knows how to pass
/// its arguments. frontend/reflection.cpp reads the result.
#pragma once

#include <type_traits>

#include <tenon/device/scalar.hpp>

namespace tenon::detail {

/// It must agree with the host's `dtype_of`, to which an enumeration is opaque too.
template <typename T>
constexpr DType reflected_dtype() {
  if constexpr (requires { DType{T::scalar_dtype}; }) {
    return T::scalar_dtype;
  } else if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr DType signed_types[]{DType::i8, DType::i16, DType::i32, DType::i64, DType::i128};
    constexpr DType unsigned_types[]{DType::u8, DType::u16, DType::u32, DType::u64, DType::u128};
    return (std::is_signed_v<T> ? signed_types : unsigned_types)[__builtin_ctz(sizeof(T))];
  } else if constexpr (std::is_same_v<T, f32>) {
    return DType::f32;
  } else {
    return std::is_same_v<T, f64> ? DType::f64 : DType::opaque;
  }
}

/// The value that a parameter holds, or the element that it points to.
template <typename Parameter>
using ElementOf = std::remove_cv_t<std::remove_pointer_t<std::remove_cvref_t<Parameter>>>;

template <auto Kernel, typename... Parameters>
void thunk(std::remove_reference_t<Parameters>*... arguments) {
  Kernel(static_cast<Parameters&&>(*arguments)...);
}

template <typename Kernel, typename Thunk, i32 Count>
struct Request {
  Kernel kernel;
  Thunk thunk;
  DType dtypes[Count + 1];
};

template <auto Kernel, typename Result, typename... Parameters>
constexpr auto make_request(Result (* /*kernel*/)(Parameters...)) {
  constexpr auto call = &thunk<Kernel, Parameters...>;
  return Request<decltype(Kernel), decltype(call), sizeof...(Parameters)>{
      Kernel, call, {reflected_dtype<ElementOf<Parameters>>()..., DType::opaque}};
}

}  // namespace tenon::detail
