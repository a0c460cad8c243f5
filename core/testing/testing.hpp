/// \file
/// What Tenon's doctest programs share.
#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include <tenon/error.hpp>

#include "core/platform/system.hpp"

namespace tenon::testing {

/// `TENON_DEVICE`, or else `cpu`: the selector of the device that the tests run on.
inline std::string device_selector() {
  const std::string selector = platform::environment("TENON_DEVICE");
  return selector.empty() ? "cpu" : selector;
}

/// A path under the build folder, such as `bin/tenon`.
std::string build_path(std::string_view relative);

/// What `body` throws, or an error of status TN_OK.
template <typename Body>
Error error_of(Body body) {
  try {
    body();
  } catch (const Error& error) {
    return error;
  }
  return {TN_OK, "no error"};
}

/// Sets an environment variable for its own lifetime. An empty value unsets it.
class ScopedEnvironment {
 public:
  ScopedEnvironment(const char* name, const std::string& value)
      : name_{name}, previous_{platform::environment(name)} {
    platform::set_environment(name, value);
  }
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment() { platform::set_environment(name_, previous_); }

 private:
  const char* name_;
  std::string previous_;
};

}  // namespace tenon::testing

/// Checks that `statement` throws that status, with `text` somewhere in the message.
#define CHECK_FAILS(statement, expected_status, text)                         \
  do {                                                                        \
    const tenon::Error thrown = tenon::testing::error_of([&] { statement; }); \
    const std::string thrown_message = thrown.what();                         \
    CAPTURE(thrown_message);                                                  \
    CHECK(thrown.status() == (expected_status));                              \
    CHECK(thrown_message.find(text) != std::string::npos);                    \
  } while (false)
