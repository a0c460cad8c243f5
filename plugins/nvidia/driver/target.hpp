/// \file
/// How to compile for an architecture, and what each portable intrinsic means there.
#pragma once

#include <tenon/target.h>

#include "driver/chips.hpp"

namespace tenon::nvidia {

/// It lives as long as the process.
const tn_target& target_for(const Architecture& architecture);

}  // namespace tenon::nvidia
