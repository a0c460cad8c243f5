#include "core/runtime/arguments.hpp"

#include <cstring>

#include "core/runtime/buffer.hpp"
#include "core/support/names.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {
namespace {

std::string declaration_of(const tn_parameter& parameter) {
  return std::string{trim(format("{} {}", parameter.type, parameter.name))};
}

std::string describe(const tn_argument& argument) {
  const bool typed = argument.dtype != TN_DTYPE_OPAQUE;
  const std::string_view dtype = dtype_name(argument.dtype);
  switch (argument.kind) {
    case TN_ARGUMENT_VALUE:
      if (argument.data == nullptr) return "a value with no data";
      if (typed && argument.bytes == dtype_bytes(argument.dtype)) return std::string{dtype};
      return format("{} bytes of {}", argument.bytes, typed ? dtype : "a struct");
    case TN_ARGUMENT_BUFFER:
      if (argument.data == nullptr) return "a null pointer";
      return typed ? format("a buffer of {}", dtype) : "a buffer";
    case TN_ARGUMENT_ADDRESS:
      if (argument.data == nullptr) return "an address with no data";
      return typed ? format("a pointer to {}", dtype) : "a pointer";
  }
  return format("an argument of unknown kind {}", std::int32_t{argument.kind});
}

std::string describe(const tn_parameter& parameter) {
  const bool typed = parameter.dtype != TN_DTYPE_OPAQUE;
  const std::string_view dtype = dtype_name(parameter.dtype);
  if (parameter.kind == TN_PARAMETER_POINTER) {
    return typed ? format("a buffer of {}", dtype) : "a buffer";
  }
  return typed ? std::string{dtype} : format("{} bytes of a struct", parameter.bytes);
}

/// The usual sizes are spelled out, for a call of `memcpy` costs more than all of a value's checks.
void copy_value(std::byte* to, const void* from, std::size_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else {
    std::memcpy(to, from, bytes);
  }
}

/// One argument and the parameter that it is for.
struct Binding {
  const Kernel& kernel;
  std::size_t index;
  const tn_parameter& parameter;
  const tn_argument& argument;

  [[noreturn, gnu::cold, gnu::noinline]] void refuse(std::string_view fault) const {
    fail(TN_ERROR_INVALID_ARGUMENT, "cannot launch {}: argument {} ({}) {}", kernel.name(),
         index + 1, declaration_of(parameter), fault);
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse_type() const {
    refuse(format("takes {}, but was given {}", describe(parameter), describe(argument)));
  }

  std::uint64_t buffer_address() const {
    const auto* object = static_cast<const Object*>(argument.data);
    if (object == nullptr) return 0;
    if (object->kind() != Buffer::object_kind) refuse("was given a handle that is no buffer");
    const auto& buffer = static_cast<const Buffer&>(*object);
    if (&buffer.device() != &kernel.device()) {
      refuse(format("is on {}, not on {}", buffer.device().id(), kernel.device().id()));
    }
    const std::uint64_t address = buffer.address();
    if (address == 0 && buffer.size() != 0) {
      refuse("is pinned memory, which this device's kernels cannot reach: copy it to the device");
    }
    return address;
  }

  std::uint64_t address() const {
    const bool same_elements = argument.dtype == parameter.dtype ||
                               argument.dtype == TN_DTYPE_OPAQUE ||
                               parameter.dtype == TN_DTYPE_OPAQUE;
    if (!same_elements) refuse_type();
    if (argument.kind == TN_ARGUMENT_BUFFER) return buffer_address();
    if (argument.kind != TN_ARGUMENT_ADDRESS || argument.data == nullptr) refuse_type();
    std::uint64_t given = 0;
    std::memcpy(&given, argument.data, sizeof given);
    return given;
  }

  void store(std::byte* slot) const {
    if (parameter.kind == TN_PARAMETER_POINTER) {
      const std::uint64_t pointer = address();
      std::memcpy(slot, &pointer, sizeof pointer);
      return;
    }
    if (argument.kind != TN_ARGUMENT_VALUE || argument.dtype != parameter.dtype ||
        argument.bytes != parameter.bytes || argument.data == nullptr) {
      refuse_type();
    }
    copy_value(slot, argument.data, parameter.bytes);
  }
};

[[noreturn, gnu::cold, gnu::noinline]] void refuse_count(const Kernel& kernel, std::size_t count) {
  std::vector<std::string> declarations;
  for (const tn_parameter& parameter : kernel.parameters()) {
    declarations.push_back(declaration_of(parameter));
  }
  fail(TN_ERROR_INVALID_ARGUMENT, "cannot launch {}({}): it takes {} argument{}, but was given {}",
       kernel.name(), join(declarations, ", "), declarations.size(),
       declarations.size() == 1 ? "" : "s", count);
}

}  // namespace

void pack_arguments(const Kernel& kernel, std::span<const tn_argument> arguments,
                    std::byte* block) {
  const std::span<const tn_parameter> parameters = kernel.parameters();
  if (arguments.size() != parameters.size()) refuse_count(kernel, arguments.size());
  std::memset(block, 0, kernel.argument_bytes());
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const tn_parameter& parameter = parameters[index];
    Binding{kernel, index, parameter, arguments[index]}.store(block + parameter.offset);
  }
}

}  // namespace tenon::runtime
