#include "driver/kernel.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

#include <tenon/plugin.hpp>

namespace tenon::nvidia {
namespace {

bool mentions(const tn_binary& ptx, std::string_view text) {
  return std::string_view{static_cast<const char*>(ptx.bytes), ptx.count}.find(text) !=
         std::string_view::npos;
}

/// The linker compiles relocatable code. There the assembler ignores `setmaxnreg` and spills
/// instead, and dynamic shared memory follows the static at a multiple of 16, whatever it asks for.
bool survives_linking(const tn_binary& ptx) {
  const bool has_both_kinds_of_shared = ptx.shared_bytes != 0 && mentions(ptx, ".extern .shared");
  return !has_both_kinds_of_shared && !mentions(ptx, "setmaxnreg");
}

/// Options for the driver's compiler, which writes to them for as long as it runs.
class JitOptions {
 public:
  explicit JitOptions(const tn_binary& binary) {
    add(cuda::jit_error_log, reinterpret_cast<std::uintptr_t>(log_));
    add(cuda::jit_error_log_bytes, sizeof log_ - 1);
    if (binary.finalized == 0 && mentions(binary, "\t.loc\t")) add(cuda::jit_line_tables, 1);
  }
  JitOptions(const JitOptions&) = delete;
  JitOptions& operator=(const JitOptions&) = delete;

  void add(int name, std::uintptr_t value) {
    names_.push_back(name);
    values_.push_back(reinterpret_cast<void*>(value));
  }

  unsigned count() const { return names_.size(); }
  int* names() { return names_.data(); }
  void** values() { return values_.data(); }

  /// As `Device::call`, with the compiler's log in the error.
  template <typename Entry, typename... Arguments>
  void call(const Device& device, const Entry& entry, Arguments... arguments) {
    check(device.attempt(entry, arguments...), entry.name, log_);
  }

 private:
  std::vector<int> names_;
  std::vector<void*> values_;
  char log_[4096] = {};
};

cuda::LaunchAttribute cluster_attribute(const tn_dim3& cluster) {
  return {cuda::launch_cluster_shape,
          {std::max(cluster.x, 1U), std::max(cluster.y, 1U), std::max(cluster.z, 1U)}};
}

cuda::LaunchConfig configure(const tn_launch_shape& shape, cuda::LaunchAttribute* attributes,
                             unsigned count) {
  return {.grid = {shape.grid.x, shape.grid.y, shape.grid.z},
          .block = {shape.block.x, shape.block.y, shape.block.z},
          .shared_bytes = shape.shared_bytes,
          .attributes = attributes,
          .attribute_count = count};
}

}  // namespace

// The linker is the only part of the driver that hands back what it has compiled.
void finalize(const Device& device, const tn_binary& binary, const tn_sink& result) {
  if (!survives_linking(binary)) {
    throw Error{TN_ERROR_UNSUPPORTED, "the driver's linker would spoil this kernel"};
  }
  JitOptions options{binary};
  // Left to itself, the linker aims at the portable form of the chip, which has no wgmma.
  if (const Architecture& architecture = *device.gpu().architecture(); architecture.specific) {
    options.add(cuda::jit_target, cuda::jit_target_specific + architecture.chip.sm);
  }
  Resource<cuda::Linker> linker{device, api.linker_destroy};
  options.call(device, api.linker_create, options.count(), options.names(), options.values(),
               linker.out());
  options.call(device, api.linker_add, linker.get(), cuda::jit_input_ptx,
               const_cast<void*>(binary.bytes), binary.count + 1, binary.name, 0, nullptr, nullptr);
  void* cubin = nullptr;
  std::size_t size = 0;
  options.call(device, api.linker_complete, linker.get(), &cubin, &size);
  result.write(result.context, cubin, size);
}

Kernel::Kernel(const Device& device, const tn_binary& binary, tn_kernel_resources& resources)
    : module_{device, api.module_unload} {
  JitOptions options{binary};
  options.call(device, api.module_load, module_.out(), binary.bytes, options.count(),
               options.names(), options.values());
  device.call(api.module_function, &function_, module_.get(), binary.entry);

  // A block gets over 48 KB only if its function has opted in. Doing so here spares each launch the
  // question, and reserves nothing.
  const std::uint32_t static_bytes = attribute(cuda::function_shared_bytes);
  device.call(api.function_set_attribute, function_, cuda::function_max_dynamic_shared_bytes,
              device.gpu().attribute(cuda::device_max_shared_bytes) - static_bytes);

  plugin::assign(resources, {.max_block_threads = attribute(cuda::function_max_block_threads),
                             .registers = attribute(cuda::function_registers),
                             .spill_bytes = attribute(cuda::function_local_bytes),
                             .shared_bytes = static_bytes});
}

std::uint32_t Kernel::attribute(int which) const {
  int value = 0;
  module_.device().call(api.function_attribute, &value, which, function_);
  return value;
}

std::uint32_t Kernel::count_resident_clusters(const tn_launch_shape& shape) const {
  cuda::LaunchAttribute cluster = cluster_attribute(shape.cluster);
  cuda::LaunchConfig config = configure(shape, &cluster, 1);
  // The answer does not depend on the grid, which the caller may be about to derive from it.
  std::copy_n(cluster.value, 3, config.grid);
  int count = 0;
  module_.device().call(api.resident_clusters, &count, function_, &config);
  return count;
}

void launch_configured(const Stream& stream, const Kernel& kernel, const tn_launch_shape& shape,
                       const void* arguments) {
  cuda::LaunchAttribute attributes[2];
  unsigned count = 0;
  if (std::max({shape.cluster.x, shape.cluster.y, shape.cluster.z}) > 1) {
    attributes[count++] = cluster_attribute(shape.cluster);
  }
  if (shape.starts_early != 0 && stream.device().gpu().architecture()->chip.sm >= hopper_sm) {
    attributes[count++] = {cuda::launch_starts_early, {1}};
  }
  cuda::LaunchConfig config = configure(shape, attributes, count);
  config.stream = stream.get();
  void* parameters[] = {const_cast<void*>(arguments)};
  stream.device().call(api.launch_configured, &config, kernel.function(), parameters, nullptr);
}

}  // namespace tenon::nvidia
