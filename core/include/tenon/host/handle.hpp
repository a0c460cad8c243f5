/// \file
/// The ground under the C++ layer: statuses as exceptions, and handles as counted references.
#pragma once

#include <string>
#include <utility>

#include <tenon/error.hpp>
#include <tenon/tenon.h>

namespace tenon {

/// Throws this thread's latest failure, unless `status` is TN_OK.
inline void check(tn_status status) {
  if (status == TN_OK) [[likely]] {
    return;
  }
  const tn_error error = tn_last_error();
  throw Error{status, error.message, error.vendor_code};
}

/// A reference to an object of the C API. Copies share the object.
template <typename Raw>
class Handle {
 public:
  Handle() = default;
  /// Takes a reference of its own.
  explicit Handle(Raw raw) : raw_{raw} { tn_retain(raw_); }
  Handle(const Handle& other) : Handle{other.raw_} {}
  Handle(Handle&& other) noexcept : raw_{std::exchange(other.raw_, nullptr)} {}
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() { tn_release(raw_); }

  Raw get() const { return raw_; }
  explicit operator bool() const { return raw_ != nullptr; }
  bool operator==(const Handle&) const = default;

  /// Empties this handle, and gives the place where a C function stores a new one.
  Raw* out() {
    tn_release(std::exchange(raw_, nullptr));
    return &raw_;
  }

 private:
  Raw raw_ = nullptr;
};

/// A sink that appends to `text`.
inline tn_sink sink_into(std::string& text) {
  const auto append = [](void* context, const void* bytes, size_t count) {
    static_cast<std::string*>(context)->append(static_cast<const char*>(bytes), count);
  };
  return {append, &text};
}

}  // namespace tenon
