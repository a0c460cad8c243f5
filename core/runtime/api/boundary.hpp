/// \file
/// What every function of the C API does at its edge: check pointers, and keep exceptions in.
#pragma once

#include <tenon/tenon.h>

#include "core/runtime/fork_guard.hpp"
#include "core/runtime/object.hpp"
#include "core/support/text.hpp"

namespace tenon::runtime {

template <typename Body>
tn_status guarded(Body body) noexcept {
  if (is_unusable_fork()) [[unlikely]] {
    return tn_fail(TN_ERROR_FORKED, 0,
                   "this process was forked after its parent had used a device, and drivers do not "
                   "survive that: fork before the first use, or start a new program");
  }
  return to_status(tn_fail, body);
}

/// What a pointer argument points to. `name` is for the message.
template <typename T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(TN_ERROR_INVALID_ARGUMENT, "{} is null", name);
  return *pointer;
}

inline std::string required_text(const char* text, const char* name) {
  return &required(text, name);
}

/// `count` elements, where the pointer may be null only if there are none.
template <typename T>
std::span<T> required_span(T* first, std::size_t count, const char* name) {
  return {count != 0 ? &required(first, name) : first, count};
}

inline const tn_sink& required_sink(const tn_sink* sink) {
  if (required(sink, "the sink").write == nullptr) {
    fail(TN_ERROR_INVALID_ARGUMENT, "the sink's function is null");
  }
  return *sink;
}

/// Null for a handle that is null or of another kind.
template <typename T>
T* find_object(void* handle) {
  auto* const object = static_cast<Object*>(handle);
  return object != nullptr && object->kind() == T::object_kind ? static_cast<T*>(object) : nullptr;
}

template <typename T>
T& object(void* handle, const char* name) {
  T* const found = find_object<T>(handle);
  if (found == nullptr) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} is {}", name,
         handle == nullptr ? "null" : "a handle of another kind");
  }
  return *found;
}

template <typename Handle>
Handle to_handle(Object* object) {
  return reinterpret_cast<Handle>(object);
}

/// The whole of a function that returns a new reference, which `make` gives.
template <typename Handle, typename Make>
tn_status create(Handle* result, Make make) noexcept {
  return guarded([&] {
    Handle& slot = required(result, "the place for the new handle");
    slot = to_handle<Handle>(make().detach());
  });
}

/// The whole of a function that returns a value, which `compute` gives.
template <typename Value, typename Compute>
tn_status answer(Value* result, Compute compute) noexcept {
  return guarded([&] {
    Value& slot = required(result, "the place for the result");
    slot = compute();
  });
}

}  // namespace tenon::runtime
