/// \file
/// The standard name for the device's `assert`.
#include <tenon/device/assert.hpp>
