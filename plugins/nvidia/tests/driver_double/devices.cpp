/// \file
/// The double's devices, contexts and handles.
#include <algorithm>
#include <cstdio>

#include "tests/driver_double/driver.hpp"

namespace tenon::nvidia::driver_double {
namespace {

thread_local std::vector<cuda::Device> context_stack;

constexpr std::uintptr_t first_context = 0x100;

}  // namespace

void Driver::error_name(cuda::Result /*result*/, const char** name) { *name = "DOUBLE_ERROR"; }
void Driver::error_text(cuda::Result /*result*/, const char** text) { *text = "from the double"; }
void Driver::driver_version(int* version) { *version = control.cuda_version; }

void Driver::initialize(unsigned flags) {
  require(flags == 0, "the flags must be 0");
  if (control.gpus.empty()) throw Refusal{cuda::error_no_device};
  initialized_ = true;
}

const Model& Driver::model(cuda::Device gpu) const {
  require(initialized_, "cuInit must come first", cuda::error_not_initialized);
  require(gpu >= 0 && gpu < std::ssize(control.gpus), "no such GPU", cuda::error_invalid_device);
  return control.gpus[gpu];
}

void Driver::device_count(int* count) {
  model(0);
  *count = std::ssize(control.gpus);
}

void Driver::device_get(cuda::Device* gpu, int ordinal) {
  model(ordinal);
  *gpu = ordinal;
}

void Driver::device_name(char* name, int size, cuda::Device gpu) {
  std::snprintf(name, size, "Test double of an sm_%d", model(gpu).sm);
}

void Driver::device_uuid(cuda::Uuid* uuid, cuda::Device gpu) {
  model(gpu);
  std::ranges::fill(uuid->bytes, 0xd0 + gpu);
}

void Driver::device_memory(std::size_t* bytes, cuda::Device gpu) {
  *bytes = model(gpu).memory_bytes;
}

void Driver::device_attribute(int* value, int which, cuda::Device gpu) {
  const Model& chip = model(gpu);
  if (which == device_pci_ids && control.cuda_version < 12080) throw Refusal{error_invalid_value};
  const std::map<int, int> values{
      {device_max_block_threads, 1024},
      {device_max_block_x, 1024},
      {device_max_block_y, 1024},
      {device_max_block_z, 64},
      {device_max_grid_x, 0x7fffffff},
      {device_max_grid_y, 65535},
      {device_max_grid_z, 65535},
      {device_warp_size, 32},
      {device_multiprocessors, 132},
      {device_integrated, 0},
      {device_compute_mode, chip.compute_mode},
      {device_pci_domain, 0},
      {device_pci_bus, 0x3b + gpu},
      {device_pci_slot, 0},
      {device_pci_ids, 0x233010de},
      {device_l2_bytes, 50 << 20},
      {device_capability_major, chip.sm / 10},
      {device_capability_minor, chip.sm % 10},
      {device_multiprocessor_shared_bytes, chip.max_shared_bytes + 1024},
      {device_max_shared_bytes, chip.max_shared_bytes},
  };
  require(values.contains(which), "the double does not know this attribute");
  *value = values.at(which);
}

cuda::Context Driver::context_of(cuda::Device gpu) {
  return reinterpret_cast<cuda::Context>(first_context + gpu);
}

cuda::Device Driver::current() const {
  require(!context_stack.empty(), "a context must be current", cuda::error_invalid_context);
  require(retained_.at(context_stack.back()) > 0, "the current context has been released",
          cuda::error_context_is_destroyed);
  return context_stack.back();
}

void Driver::context_retain(cuda::Context* context, cuda::Device gpu) {
  model(gpu);
  ++retained_[gpu];
  count("context", +1);
  *context = context_of(gpu);
}

void Driver::context_release(cuda::Device gpu) {
  require(retained_[gpu] > 0, "the context must be retained", cuda::error_invalid_context);
  count("context", -1);
  if (--retained_[gpu] > 0) return;
  const auto on_gpu = [&](const auto& entry) { return entry.second.gpu == gpu; };
  require(std::ranges::none_of(objects_, on_gpu) && std::ranges::none_of(memory_, on_gpu),
          "a context must outlive its objects");
}

void Driver::context_current(cuda::Context* context) {
  *context = context_stack.empty() ? nullptr : context_of(context_stack.back());
}

void Driver::context_push(cuda::Context context) {
  const cuda::Device gpu = reinterpret_cast<std::uintptr_t>(context) - first_context;
  require(retained_[gpu] > 0, "the context must be retained", cuda::error_invalid_context);
  context_stack.push_back(gpu);
}

void Driver::context_pop(cuda::Context* context) {
  require(!context_stack.empty(), "a context must be current", cuda::error_invalid_context);
  *context = context_of(context_stack.back());
  context_stack.pop_back();
}

void Driver::count(const std::string& kind, int change) {
  control.live[kind] += change;
  if (control.live[kind] == 0) control.live.erase(kind);
}

Driver::Object& Driver::find(const char* kind, const void* handle) {
  const auto found = objects_.find(handle);
  require(found != objects_.end() && found->second.kind == kind, "a handle is stale or mistyped",
          cuda::error_invalid_handle);
  require(found->second.gpu == current(), "a handle belongs to another context",
          cuda::error_invalid_handle);
  return found->second;
}

void Driver::destroy(const char* kind, const void* handle) {
  find(kind, handle);
  objects_.erase(handle);
  count(kind, -1);
}

}  // namespace tenon::nvidia::driver_double
