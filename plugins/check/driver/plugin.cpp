/// \file
/// The check plugin's tables and its entry.
#include <tenon/plugin.hpp>

#include "driver/checking_device.hpp"
#include "driver/description.hpp"

namespace tenon::check {
namespace {

using plugin::destroy;
using plugin::slot;

uint32_t count_devices() { return profiles.size(); }

std::unique_ptr<Device> open_device(uint32_t index) {
  return std::make_unique<Device>(profiles[index], cpu::describe_host().compute_units);
}

constexpr tn_devices_table devices{.size = sizeof devices,
                                   .count = slot<&count_devices>,
                                   .describe = slot<&describe_device>,
                                   .open = slot<&open_device>,
                                   .close = destroy<Device>,
                                   .find_extension = slot<&Device::find_extension>};

constexpr tn_memory_table memory{.size = sizeof memory,
                                 .allocate = slot<&Device::allocate>,
                                 .free = slot<&Device::free>,
                                 .copy = slot<&Stream::copy>,
                                 .fill = slot<&Stream::fill>,
                                 .copy_rows = slot<&Stream::copy_rows>};

constexpr tn_launch_table launches{.size = sizeof launches,
                                   .load_kernel = slot<&Device::load_kernel>,
                                   .unload_kernel = destroy<Kernel>,
                                   .launch = slot<&Stream::launch>,
                                   .create_stream = slot<&Device::create_stream>,
                                   .destroy_stream = destroy<Stream>,
                                   .synchronize_stream = slot<&Stream::synchronize>,
                                   .create_event = slot<&Device::create_event>,
                                   .destroy_event = destroy<cpu::Event>,
                                   .record_event = slot<&Stream::record>,
                                   .wait_event = slot<&Stream::wait>,
                                   .query_event = slot<&cpu::Event::query>,
                                   .synchronize_event = slot<&cpu::Event::synchronize>,
                                   .elapsed_time = slot<&cpu::Event::seconds_until>};

constexpr tn_printf_table prints{.size = sizeof prints,
                                 .create_ring = slot<&Device::create_ring>,
                                 .destroy_ring = slot<&Device::free>};

constexpr tn_intrinsics_table intrinsics{.size = sizeof intrinsics,
                                         .describe_target = slot<&describe_target>};

constexpr tn_plugin tables{.size = sizeof tables,
                           .abi_major = TN_ABI_MAJOR,
                           .abi_minor = TN_ABI_MINOR,
                           .devices = &devices,
                           .memory = &memory,
                           .launch = &launches,
                           .printf = &prints,
                           .intrinsics = &intrinsics};

}  // namespace
}  // namespace tenon::check

const tn_plugin* tn_plugin_entry(const tn_host* host) {
  tenon::plugin::host = host;
  return &tenon::check::tables;
}
