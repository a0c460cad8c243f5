/// \file
/// The portable intrinsics that are not one LLVM intrinsic. driver/target.cpp binds them.
#pragma once

#include <nvidia/async_copy.hpp>
#include <nvidia/conversions.hpp>
#include <nvidia/fast_math.hpp>
#include <nvidia/synchronization.hpp>
