/// \file
/// The exception of the C++ layers, and the way back from it to a status.
#pragma once

#include <cstdint>
#include <new>
#include <stdexcept>
#include <string>

#include <tenon/types.h>

namespace tenon {

class Error : public std::runtime_error {
 public:
  Error(tn_status status, const std::string& message, std::int64_t vendor_code = 0)
      : std::runtime_error{message}, status_{status}, vendor_code_{vendor_code} {}

  tn_status status() const noexcept { return status_; }
  /// The driver's own code, or 0.
  std::int64_t vendor_code() const noexcept { return vendor_code_; }

 private:
  tn_status status_;
  std::int64_t vendor_code_;
};

/// Runs `body` at a C boundary: whatever it throws goes to `fail`, and becomes the result.
template <typename Fail, typename Body>
tn_status to_status(Fail fail, Body&& body) noexcept {
  try {
    body();
    return TN_OK;
  } catch (const Error& error) {
    return fail(error.status(), error.vendor_code(), error.what());
  } catch (const std::bad_alloc&) {
    return fail(TN_ERROR_OUT_OF_MEMORY, 0, "the host is out of memory");
  } catch (const std::exception& error) {
    return fail(TN_ERROR_INTERNAL, 0, error.what());
  } catch (...) {
    return fail(TN_ERROR_INTERNAL, 0, "an exception of unknown type was thrown");
  }
}

}  // namespace tenon
