/// \file
/// Cases on what a plugin says of a device, and on the process that holds it.
#include <algorithm>
#include <bit>

#include "conformance/cases/case.hpp"
#include "core/support/names.hpp"

namespace tenon::conformance {

TN_CASE(.name = "devices.description", .rule = "device-description") {
  const tn_device_info& info = trial.info;
  trial.require(info.name[0] != '\0', "the device has no name");
  trial.require(info.driver_version[0] != '\0', "the driver has no version");
  trial.require(info.kind >= TN_DEVICE_CHECKING && info.kind <= TN_DEVICE_DISCRETE,
                "the device's kind is {}, which is no tn_device_kind", static_cast<int>(info.kind));
  trial.require(std::ranges::count(info.uuid, 0) < 16, "the UUID is all zeros");
  trial.require(info.compute_units > 0, "the device has no compute units");
  trial.require(info.max_allocation_bytes > 0 && info.max_allocation_bytes <= info.memory_bytes,
                "max_allocation_bytes is {}, expected 1 to memory_bytes ({})",
                info.max_allocation_bytes, info.memory_bytes);
}

TN_CASE(.name = "devices.limits", .rule = "minimum-limits") {
  const tn_device_info& info = trial.info;
  const auto require_at_least = [&](const char* limit, u32 value, u32 least) {
    trial.require(value >= least && value <= INT32_MAX, "{} is {}, expected {} to 2^31 - 1", limit,
                  value, least);
  };
  require_at_least("max_block_threads", info.max_block_threads, 128);
  require_at_least("max_block.x", info.max_block.x, 128);
  require_at_least("max_block.y", info.max_block.y, 128);
  require_at_least("max_block.z", info.max_block.z, 64);
  require_at_least("max_grid.x", info.max_grid.x, 65'535);
  require_at_least("max_grid.y", info.max_grid.y, 65'535);
  require_at_least("max_grid.z", info.max_grid.z, 65'535);
  require_at_least("max_shared_bytes", info.max_shared_bytes, 16 * 1024);
  trial.require(std::has_single_bit(info.warp_size) && info.warp_size <= 64,
                "warp_size is {}, expected a power of two from 1 to 64", info.warp_size);
}

TN_CASE(.name = "devices.target", .rule = "target-fits-device") {
  const tn_device_info& info = trial.info;
  const tn_target& target = trial.device.target();
  trial.require(target.warp_size == info.warp_size,
                "the target's warp size is {}, and the device's is {}", target.warp_size,
                info.warp_size);
  trial.require(target.max_block_threads <= info.max_block_threads,
                "the target allows {} threads in a block, and the device only {}",
                target.max_block_threads, info.max_block_threads);
  trial.require(target.max_shared_bytes <= info.max_shared_bytes,
                "the target allows {} bytes of shared memory, and the device only {}",
                target.max_shared_bytes, info.max_shared_bytes);
  trial.require(trial.device.can(target.capabilities),
                "the target claims {}, and the device does not",
                join(capability_names(target.capabilities & ~info.capabilities), ", "));
}

TN_CASE(.name = "devices.target_names", .rule = "target-names", .tier = Tier::full) {
  const Source source{.text =
                          "#include <tenon/device.hpp>\nTN_KERNEL void set(int* x) { *x = 1; }"};
  const std::string prefix = format("{}:", trial.device.plugin().name);
  const Compiled as_device_says = compile(prefix + trial.info.arch, source, "set");
  const Compiled spelled_out = compile(prefix + trial.device.target().arch, source, "set");
  trial.require(!spelled_out.code.empty() && spelled_out.code == as_device_says.code,
                "the device's arch and its target's give different binaries");
  trial.expect_error("compiling for an unknown target", {TN_ERROR_NOT_FOUND},
                     [&] { compile(prefix + "no_such_arch", source, "set"); });
}

namespace {

struct HeldUntilExit {
  void use(Trial& trial) {
    stream = Stream{trial.device};
    event = Event{trial.device};
    buffer = Buffer<u32>{trial.device, 1000};
    stream.fill(buffer, 7);
    stream.record(event);
    trial.expect(stream.download(buffer), "element", std::vector<u32>(1000, 7));
  }

  Stream stream;
  Event event;
  Buffer<u32> buffer;
};

/// Made before the driver starts, and so destroyed after the driver's own exit handlers have run.
HeldUntilExit outliving_the_driver;

}  // namespace

TN_CASE(.name = "process.exit", .rule = "clean-exit", .judges_exit = true) {
  static HeldUntilExit held;
  held.use(trial);
}

TN_CASE(.name = "process.exit_after_driver", .rule = "clean-exit", .tier = Tier::full,
        .judges_exit = true) {
  outliving_the_driver.use(trial);
}

}  // namespace tenon::conformance
