/// \file
/// The test double of NVIDIA's driver that does nothing.
#pragma once

namespace tenon::bench {

/// Its one device's.
inline constexpr const char* idle_driver_name = "Do-nothing test double";

}  // namespace tenon::bench
