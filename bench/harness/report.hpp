/// \file
/// What a suite found, and its two printed forms.
#pragma once

#include <string>
#include <vector>

#include "bench/harness/timing.hpp"

namespace tenon::bench {

/// A result that is not a time, such as `{"tflops", 740}`. The name is its key in JSON.
struct Figure {
  std::string name;
  double value;
};

struct Row {
  std::string name;
  Timing ours;
  std::string peer;  ///< With its version. Empty if there is none, and then there is no ratio.
  Timing theirs;
  std::vector<Figure> figures;
  std::string note;
};

struct Skip {
  std::string name;
  std::string reason;
};

struct Report {
  std::string suite;
  Device device;
  std::vector<Row> rows;
  std::vector<Skip> skipped;
};

void print_table(const Report& report);
void print_json(const Report& report);
/// Reads back what `print_json` wrote of rows that have peers.
std::vector<Row> rows_of_json(const std::string& text);

}  // namespace tenon::bench
