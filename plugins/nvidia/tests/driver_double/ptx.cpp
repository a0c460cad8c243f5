#include "tests/driver_double/ptx.hpp"

#include <cstdio>
#include <sstream>

namespace tenon::nvidia::driver_double {

// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): a line that fails to match is
// skipped.
Ptx read_ptx(std::string_view text) {
  Ptx ptx;
  bool in_parameters = false;
  std::istringstream lines{std::string{text}};
  for (std::string storage; std::getline(lines, storage);) {
    const char* const line = storage.c_str();
    int first = 0;
    int second = 0;
    char word[256] = {};
    if (std::sscanf(line, ".version %d.%d", &first, &second) == 2) {
      ptx.version = first * 10 + second;
    } else if (std::sscanf(line, ".target sm_%d%c", &ptx.sm, word) >= 1) {
      ptx.specific = word[0] == 'a';
    } else if (std::sscanf(line, ".visible .entry %255[^(]", word) == 1) {
      ptx.entry = word;
      in_parameters = true;
    } else if (storage == ")") {
      in_parameters = false;
    } else if (in_parameters) {
      std::sscanf(line, " .param .align %*d .b8 %*[^[][%d]", &first);
      ptx.parameter_bytes.push_back(first);
    } else if (std::sscanf(line, ".maxntid %d", &first) == 1) {
      ptx.max_threads = first;
    } else if (std::sscanf(line, " .shared .align %*d .b8 %*[^[][%d]", &first) == 1) {
      ptx.shared_bytes += first;
    }
  }
  return ptx;
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

}  // namespace tenon::nvidia::driver_double
