/// \file
/// What the double reads in a PTX module of one entry.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenon::nvidia::driver_double {

struct Ptx {
  int version = 0;  ///< As 10 * major + minor.
  int sm = 0;
  bool specific = false;
  std::string entry;
  std::vector<int> parameter_bytes;
  int max_threads = 1024;
  int shared_bytes = 0;
};

Ptx read_ptx(std::string_view text);

}  // namespace tenon::nvidia::driver_double
