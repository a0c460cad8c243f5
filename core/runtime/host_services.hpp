/// \file
/// The `tn_host` that plugins receive.
#pragma once

#include <tenon/plugin.h>

namespace tenon::runtime {

extern const tn_host host_services;

}  // namespace tenon::runtime
