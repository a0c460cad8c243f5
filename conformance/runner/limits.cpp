#include "conformance/runner/limits.hpp"

#include <charconv>

#include "core/platform/system.hpp"
#include "core/support/text.hpp"

namespace tenon::conformance {
namespace {

void read_limit(const char* variable, std::uint64_t least, std::uint64_t& limit) {
  const std::string text = platform::environment(variable);
  if (text.empty()) return;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), limit);
  if (error != std::errc{} || end != text.data() + text.size() || limit < least) {
    fail(TN_ERROR_INVALID_ARGUMENT, "{} is '{}'; set it to a whole number of at least {}", variable,
         text, least);
  }
}

}  // namespace

Limits Limits::from_environment() {
  Limits limits;
  read_limit("TENON_CONFORM_TIMEOUT", 1, limits.seconds);
  read_limit("TENON_CONFORM_MAX_SIZE", least_size, limits.size);
  return limits;
}

}  // namespace tenon::conformance
