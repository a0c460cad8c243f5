/// \file
/// The double's modules and launches.
#include <cstdio>
#include <utility>

#include "tests/driver_double/driver.hpp"

namespace tenon::nvidia::driver_double {
namespace {

constexpr int default_shared_bytes = 48 * 1024;

void* option(int wanted, unsigned count, const int* names, void** values) {
  for (unsigned index = 0; index < count; ++index) {
    if (names[index] == wanted) return values[index];
  }
  return nullptr;
}

int newest_ptx(int cuda_version) {
  if (cuda_version >= 13000) return 90;
  const int minor = cuda_version % 1000 / 10;
  return 80 + (minor >= 6 ? minor - 1 : minor);
}

}  // namespace

void Driver::check_ptx(const Ptx& ptx) {
  const int sm = model(current()).sm;
  require(ptx.version > 0 && !ptx.entry.empty(), "this is not PTX", cuda::error_invalid_ptx);
  require(ptx.version <= newest_ptx(control.cuda_version), "the PTX is too new",
          cuda::error_unsupported_ptx_version);
  require(ptx.specific ? ptx.sm == sm : ptx.sm <= sm, "the PTX is for another chip",
          cuda::error_no_binary_for_gpu);
  require(ptx.shared_bytes <= default_shared_bytes, "static shared memory is over 48 KB",
          cuda::error_invalid_ptx);
  require(ptx.parameter_bytes.size() == 1 && ptx.parameter_bytes[0] > 0 &&
              ptx.parameter_bytes[0] <= 4096,
          "the entry must take one block of at most 4 KB", cuda::error_invalid_ptx);
}

void Driver::module_load(cuda::Module* module, const void* image, unsigned count, int* names,
                         void** values) {
  if (!control.compiler_error.empty()) {
    auto* const log = static_cast<char*>(option(cuda::jit_error_log, count, names, values));
    void* const log_bytes = option(cuda::jit_error_log_bytes, count, names, values);
    std::snprintf(log, reinterpret_cast<std::size_t>(log_bytes), "%s",
                  std::exchange(control.compiler_error, {}).c_str());
    throw Refusal{cuda::error_invalid_ptx};
  }
  const std::string_view text = static_cast<const char*>(image);
  control.last_module = {std::string{text},
                         option(cuda::jit_line_tables, count, names, values) != nullptr};
  const Ptx ptx = read_ptx(text);
  check_ptx(ptx);
  Object& loaded = create("module", module);
  loaded.ptx = ptx;
  loaded.max_dynamic_shared_bytes = default_shared_bytes - ptx.shared_bytes;
}

void Driver::module_unload(cuda::Module module) { destroy("module", module); }

void Driver::module_function(cuda::Function* function, cuda::Module module, const char* name) {
  require(find("module", module).ptx.entry == name, "no such entry", cuda::error_not_found);
  *function = reinterpret_cast<cuda::Function>(module);
}

void Driver::function_attribute(int* value, int which, cuda::Function function) {
  const Ptx& ptx = find("module", function).ptx;
  const std::map<int, int> values{{cuda::function_max_block_threads, ptx.max_threads},
                                  {cuda::function_shared_bytes, ptx.shared_bytes},
                                  {cuda::function_local_bytes, 24},
                                  {cuda::function_registers, 42}};
  require(values.contains(which), "the double does not know this attribute");
  *value = values.at(which);
}

void Driver::function_set_attribute(cuda::Function function, int which, int value) {
  Object& module = find("module", function);
  require(which == cuda::function_max_dynamic_shared_bytes, "this attribute cannot be set");
  require(value >= 0 && value + module.ptx.shared_bytes <= model(module.gpu).max_shared_bytes,
          "the GPU has less shared memory");
  module.max_dynamic_shared_bytes = value;
}

Launch Driver::check_launch(cuda::Function function, const cuda::LaunchConfig& config) {
  const Object& module = find("module", function);
  Launch launch{std::to_array(config.grid),
                std::to_array(config.block),
                {1, 1, 1},
                config.shared_bytes,
                config.stream};
  for (unsigned index = 0; index < config.attribute_count; ++index) {
    const cuda::LaunchAttribute& attribute = config.attributes[index];
    require(model(module.gpu).sm >= 90, "the GPU is too old for launch attributes");
    if (attribute.id == cuda::launch_starts_early) {
      launch.starts_early = attribute.value[0] != 0;
    } else {
      require(attribute.id == cuda::launch_cluster_shape, "the attribute is unknown");
      launch.cluster = {attribute.value[0], attribute.value[1], attribute.value[2]};
    }
  }

  constexpr unsigned max_grid[] = {0x7fffffff, 65535, 65535};
  constexpr unsigned max_block[] = {1024, 1024, 64};
  int threads = 1;
  unsigned cluster_blocks = 1;
  for (int axis = 0; axis < 3; ++axis) {
    require(launch.grid[axis] > 0 && launch.grid[axis] <= max_grid[axis], "the grid is invalid");
    require(launch.block[axis] > 0 && launch.block[axis] <= max_block[axis], "a block is invalid");
    require(launch.cluster[axis] > 0 && launch.grid[axis] % launch.cluster[axis] == 0,
            "the cluster must divide the grid", cuda::error_invalid_cluster_size);
    threads *= launch.block[axis];
    cluster_blocks *= launch.cluster[axis];
  }
  require(threads <= module.ptx.max_threads, "the block is past the kernel's bounds");
  require(cluster_blocks <= 8, "the cluster is too large", cuda::error_invalid_cluster_size);
  require(config.shared_bytes <= static_cast<unsigned>(module.max_dynamic_shared_bytes),
          "the kernel has not opted in to that much shared memory");
  return launch;
}

void Driver::launch_configured(const cuda::LaunchConfig* config, cuda::Function function,
                               void** parameters, void** extra) {
  require(parameters != nullptr && extra == nullptr, "the double takes only `kernelParams`");
  enqueue(config->stream, [] {});
  control.last_launch = check_launch(function, *config);
  control.last_launch.arguments.assign(static_cast<const char*>(parameters[0]),
                                       find("module", function).ptx.parameter_bytes[0]);
}

void Driver::launch(cuda::Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                    unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                    cuda::Stream stream, void** parameters, void** extra) {
  const cuda::LaunchConfig config{
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
  launch_configured(&config, function, parameters, extra);
}

void Driver::resident_clusters(int* count, cuda::Function function,
                               const cuda::LaunchConfig* config) {
  const auto cluster = check_launch(function, *config).cluster;
  *count = 132 / (cluster[0] * cluster[1] * cluster[2]);
}

}  // namespace tenon::nvidia::driver_double
