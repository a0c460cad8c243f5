#include <tenon/device.hpp>

TN_KERNEL void square(float* x) { *x *= *x; }
