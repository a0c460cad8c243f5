#include "conformance/runner/subject.hpp"

#include "core/protocol/bring_up.hpp"
#include "core/protocol/compilation.hpp"
#include "core/support/digest.hpp"
#include "core/support/text.hpp"

/// The digest of the suite's sources, which the build writes.
extern "C" const char tenon_suite_id[];

namespace tenon::conformance {
namespace {

/// What cases hold the device to. The amounts of memory and cores are no part of a model.
std::string describe_claims(const tn_device_info& info) {
  return format("{} {} {} {} {} {} {}x{}x{} {}x{}x{} {}", info.pci_vendor_id, info.pci_device_id,
                info.capabilities, info.warp_size, info.max_block_threads, info.max_shared_bytes,
                info.max_block.x, info.max_block.y, info.max_block.z, info.max_grid.x,
                info.max_grid.y, info.max_grid.z, info.max_axis_threads);
}

}  // namespace

Subject identify(const Device& device) {
  const tn_device_info& info = device.info();
  if (tn_device_target(device.get()) == nullptr) {
    fail(TN_ERROR_UNSUPPORTED, "{} is unavailable: {}", device.id(), info.unavailable);
  }
  Subject subject{.id = device.id(),
                  .model = info.name,
                  .uuid = to_hex(info.uuid),
                  .driver = info.driver_version,
                  .target = format("{}:{}", device.plugin().name, device.target().arch),
                  .plugin = device.plugin().name,
                  .plugin_digest = device.plugin().digest,
                  .compiler = tn_compiler_id(),
                  .suite = format("{}+{}", tn_version(), &tenon_suite_id[0]),
                  .capabilities = info.capabilities};
  const std::string target = protocol::is_in_bring_up(info)
                                 ? info.unavailable
                                 : protocol::encode_target(device.target(), device.plugin().path);
  subject.fingerprint =
      digest_parts({subject.plugin_digest, target, subject.model, describe_claims(info),
                    subject.driver, subject.compiler, subject.suite});
  return subject;
}

}  // namespace tenon::conformance
