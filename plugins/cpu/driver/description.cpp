#include "driver/description.hpp"

#include <charconv>
#include <string>

#include <tenon/plugin.hpp>

#include "driver/system.hpp"
#include "driver/target.hpp"

namespace tenon::cpu {
namespace {

constexpr unsigned max_threads = 4096;
constexpr uint32_t max_grid_extent = INT32_MAX;

unsigned thread_count() {
  const std::string text = plugin::host->environment("TENON_CPU_THREADS");
  if (text.empty()) return system::usable_processors();
  unsigned threads = 0;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, threads).ptr != end || threads < 1 ||
      threads > max_threads) {
    throw Error{TN_ERROR_INVALID_ARGUMENT, "set TENON_CPU_THREADS to a number from 1 to " +
                                               std::to_string(max_threads) + ", not '" + text +
                                               "'"};
  }
  return threads;
}

const tn_target& chosen_target() {
  const std::string arch = plugin::host->environment("TENON_CPU_ARCH");
  try {
    const tn_target& target = *describe_target(arch.empty() ? "native" : arch.c_str());
    if (can_run(*describe_target("native"), target)) return target;
    throw Error{TN_ERROR_UNSUPPORTED, "this processor cannot run " + arch};
  } catch (const Error& error) {
    throw Error{error.status(), std::string{"change or unset TENON_CPU_ARCH: "} + error.what()};
  }
}

/// Processors have no serial number to read, so this hashes the machine's name and the model.
void derive_uuid(uint8_t (&uuid)[16], const std::string& identity) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a, run over the text once more for each byte.
  for (uint8_t& byte : uuid) {
    for (const unsigned char character : identity) hash = (hash ^ character) * 0x100000001b3;
    byte = hash >> 56;
  }
  uuid[6] = (uuid[6] & 0x0f) | 0x80;  // Version 8 of RFC 9562: a layout of one's own.
  uuid[8] = (uuid[8] & 0x3f) | 0x80;
}

tn_device_info read_host() {
  const auto caches = system::cache_bytes();
  const uint64_t memory = system::total_memory();
  tn_device_info info{
      .size = sizeof(tn_device_info),
      .kind = TN_DEVICE_CPU,
      .driver_version = "built-in",
      .capabilities =
          TN_CAN(MAPPED_MEMORY) | TN_CAN(EVENT_TIMING) | TN_CAN(LIVE_PRINT) | TN_CAN(IMPORT_MEMORY),
      .memory_bytes = memory,
      .max_allocation_bytes = memory,
      .cache_bytes = {caches[0], caches[1], caches[2]},
      .warp_size = 1,
      .max_block_threads = max_block_threads,
      .max_shared_bytes = max_shared_bytes,
      .max_block = {max_block_threads, max_block_threads, max_block_threads},
      // With these, a linear block index fits in 63 bits.
      .max_grid = {max_grid_extent, 65535, 65535},
  };
  std::string name = system::processor_name();
  if (name.empty()) name = std::string{describe_target("native")->arch} + " processor";
  plugin::assign(info.name, name);
  derive_uuid(info.uuid, system::host_name() + "/" + name);
  try {
    const tn_target& target = chosen_target();
    plugin::assign(info.arch, target.arch);
    info.capabilities |= target.capabilities;
    info.compute_units = thread_count();
  } catch (const Error& error) {
    plugin::assign(info.unavailable, error.what());
  }
  return info;
}

}  // namespace

const tn_device_info& describe_host() {
  static const tn_device_info info = read_host();
  return info;
}

}  // namespace tenon::cpu
