/// \file
/// The host, described as a device.
#pragma once

#include <tenon/types.h>

namespace tenon::cpu {

/// Reads the machine and the environment on the first call. A bad `TENON_CPU_THREADS` or
/// `TENON_CPU_ARCH` makes the device unavailable, with the reason.
const tn_device_info& describe_host();

}  // namespace tenon::cpu
