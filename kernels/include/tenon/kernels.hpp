/// \file
/// The kernel library, in C++. Failures throw `tenon::Error`. kernels.h gives each call's contract.
///
/// ```cpp
/// const tenon::Buffer<float> a = stream.upload(a_values), b = stream.upload(b_values);
/// const tenon::Buffer<float> c{stream.device(), m * n};
/// tenon::matmul(stream, {a, {m, k}}, {b, {k, n}}, {c, {m, n}});
/// ```
#pragma once

#include <tenon/kernels/call.hpp>
#include <tenon/kernels/operations.hpp>
#include <tenon/kernels/plan.hpp>
