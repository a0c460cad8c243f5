/// \file
/// Aligned columns of text.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace tenon::cli {

using Table = std::vector<std::vector<std::string>>;

/// Every row has as many cells as the first.
inline void print_table(const Table& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += row[column] + std::string(widths[column] + 2 - row[column].size(), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    std::puts(line.c_str());
  }
}

}  // namespace tenon::cli
