/// \file
/// Descriptors for the tensor memory accelerator of sm_90 and later.
#pragma once

#include <tenon/tensor_map.h>

#include "driver/device.hpp"

namespace tenon::nvidia {

/// Names the limit that `info` breaks, where the driver would say only "invalid value".
tn_tensor_map encode_tensor_map(const Device& device, const tn_tensor_map_info& info);

}  // namespace tenon::nvidia
