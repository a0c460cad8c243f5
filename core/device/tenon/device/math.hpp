/// \file
/// Math for numbers and vectors, which needs no vendor's library.
#pragma once

#include <tenon/device/math/basic.hpp>
#include <tenon/device/math/exponential.hpp>
#include <tenon/device/math/fast.hpp>
#include <tenon/device/math/sigmoidal.hpp>
#include <tenon/device/math/trigonometric.hpp>
