/// \file
/// A test double: a good device, changed in the one way that `TENON_FAULTY_DOUBLE` names. It is the
/// CPU, or `check:warp64` for what needs warps or atoms. To add a
/// defect, add a row to its table's file. The tests find it there.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <tenon/plugin.h>

namespace tenon::faulty {

struct Tables {
  tn_devices_table devices;
  tn_memory_table memory;
  tn_launch_table launch;
  tn_printf_table printf;
  tn_intrinsics_table intrinsics;
};

/// A launch on its way to the good plugin, which reads the extents from both places.
struct Launch {
  tn_plugin_stream stream;
  tn_launch_shape shape;
  std::vector<std::byte> arguments;
  tn_plugin_kernel kernel;
  const char* kernel_name;

  tn_launch_header& header() { return *reinterpret_cast<tn_launch_header*>(arguments.data()); }
};

/// What a variant can change: any slot, or what passes through the slots that are changed most.
struct Double : Tables {
  void (*edit_info)(tn_device_info&) = nullptr;
  void (*edit_target)(tn_target&) = nullptr;
  tn_status (*edit_launch)(Launch&) = nullptr;
  /// Bound in place of the good plugin's, to functions in device/.
  std::vector<tn_intrinsic_row> rows = {};
  /// The option that turns on one of device/miscompilations.hpp.
  const char* miscompilation = nullptr;
};

struct Variant {
  const char* name;
  /// The case that must fail; empty for a variant that is no defect.
  const char* caught_by;
  void (*apply)(Double&);
};

extern const tn_host* host;
/// The good plugin's tables, unchanged.
extern Tables good;

/// Has the one device appear twice, with a `copy_peer` between the two.
void add_twin(Double& it);

/// Gives the device graphs of its own.
void add_graphs(Double& it);

/// Has each synchronisation end late, so that a print in the wrong ring still arrives in time.
void let_live_reader_win(Double& it);

/// A stream that is ordered with no other.
tn_plugin_stream stray_stream();

extern const std::span<const Variant> device_defects, memory_defects, launch_defects, graph_defects,
    printf_defects, intrinsic_defects, warp_defects, built_in_defects, circumstances;

}  // namespace tenon::faulty
