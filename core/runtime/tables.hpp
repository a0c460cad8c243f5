/// \file
/// Reading and checking the tables that a plugin's entry returns.
#pragma once

#include <string>

#include <tenon/plugin.h>

namespace tenon::runtime {

/// A plugin's five tables at our own size, so that a slot which it does not know is null.
struct Tables {
  tn_devices_table devices;
  tn_memory_table memory;
  tn_launch_table launch;
  tn_printf_table printf;
  tn_intrinsics_table intrinsics;
};

/// Throws why the plugin must be rejected. One in bring-up, which lacks functions that only kernels
/// need, is accepted. If it has no streams or events either, it gets stand-ins: the stream that its
/// `copy` receives is then the device's handle, and the copy must be done when the call returns.
Tables read_tables(const tn_plugin& entry);

/// The functions that only kernels need and the plugin lacks, between commas.
std::string missing_for_kernels(const Tables& tables);

}  // namespace tenon::runtime
