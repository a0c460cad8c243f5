#include "driver/kernel.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

#include <tenon/plugin.hpp>

namespace tenon::nvidia {
namespace {

/// Has the driver compile `ptx` as a whole program, or fetch the result from its own disk cache.
///
/// The plugin has no `finalize`, because only the driver's linker hands back machine code, and that
/// compiles relocatably: it ignores `setmaxnreg` and the alignment of dynamic shared memory, and
/// CUDA 13.0 miscompiles the splitting of a uniform register into halves there.
void load_module(Resource<cuda::Module>& module, const char* ptx) {
  char log[4096] = {};
  const std::uintptr_t has_lines = std::strstr(ptx, "\t.loc\t") != nullptr;
  int options[] = {cuda::jit_error_log, cuda::jit_error_log_bytes, cuda::jit_line_tables};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1),
                    reinterpret_cast<void*>(has_lines)};
  const cuda::Result result = module.device().attempt(api.module_load, module.out(), ptx,
                                                      std::size(options), options, values);
  check(result, api.module_load.name, log);
}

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

Kernel::Kernel(const Device& device, const tn_binary& binary, tn_kernel_resources& resources)
    : module_{device, api.module_unload} {
  load_module(module_, static_cast<const char*>(binary.bytes));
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
