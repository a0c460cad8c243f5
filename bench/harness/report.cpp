#include "bench/harness/report.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include <nlohmann/json.hpp>

#include "core/support/text.hpp"

namespace tenon::bench {
namespace {

using Json = nlohmann::ordered_json;
using Line = std::array<std::string, 6>;

bool has_peer(const Row& row) { return !row.peer.empty(); }
double ratio(const Row& row) { return row.theirs.seconds / row.ours.seconds; }

std::string describe(const Timing& timing) {
  const double seconds = timing.seconds;
  const std::string time = seconds < 1e-6   ? format("{:.1f} ns", seconds * 1e9)
                           : seconds < 1e-3 ? format("{:.2f} us", seconds * 1e6)
                           : seconds < 1    ? format("{:.2f} ms", seconds * 1e3)
                                            : format("{:.2f} s", seconds);
  return timing.spread > 0 ? format("{} ({:.1f}%)", time, timing.spread * 100) : time;
}

Line line_of(const Row& row) {
  std::vector<std::string> notes;
  notes.reserve(row.figures.size() + 1);
  for (const auto& [name, value] : row.figures) notes.push_back(format("{} {:.4g}", name, value));
  if (!row.note.empty()) notes.push_back(row.note);
  Line line{row.name, describe(row.ours), "-", "-", "-", join(notes, ", ")};
  if (has_peer(row)) {
    line[2] = row.peer;
    line[3] = describe(row.theirs);
    line[4] = format("{:.3f}", ratio(row));
  }
  return line;
}

Json json_of(const Row& row) {
  const auto if_peer = [&](const Json& value) { return has_peer(row) ? value : Json{}; };
  Json object{{"case", row.name},
              {"ours_us", row.ours.seconds * 1e6},
              {"peer", if_peer(row.peer)},
              {"peer_us", if_peer(row.theirs.seconds * 1e6)},
              {"ratio", if_peer(ratio(row))},
              {"ours_spread", row.ours.spread},
              {"peer_spread", if_peer(row.theirs.spread)}};
  for (const auto& [name, value] : row.figures) object[name] = value;
  if (!row.note.empty()) object["note"] = row.note;
  return object;
}

}  // namespace

void print_table(const Report& report) {
  std::vector<Line> lines{{"case", "ours (spread)", "peer", "peer's (spread)", "ratio", ""}};
  for (const Row& row : report.rows) lines.push_back(line_of(row));

  std::array<std::size_t, std::tuple_size_v<Line>> widths{};
  for (const Line& line : lines) {
    for (std::size_t column = 0; column < line.size(); ++column) {
      widths[column] = std::max(widths[column], line[column].size());
    }
  }
  const tn_device_info& info = report.device.info();
  std::string text = format("{} on {}: {} ({})\n\n", report.suite, report.device.id(), info.name,
                            info.driver_version);
  for (const Line& line : lines) {
    std::string padded;
    for (std::size_t column = 0; column < line.size(); ++column) {
      padded += format("{:<{}}  ", line[column], widths[column]);
    }
    text += format("{}\n", trim(padded));
  }
  text += "\nA ratio is the peer's median time over ours. A spread is the interquartile range.\n";
  for (const auto& [name, reason] : report.skipped)
    text += format("skipped {}: {}\n", name, reason);
  std::fputs(text.c_str(), stdout);
}

void print_json(const Report& report) {
  Json rows = Json::array();
  for (const Row& row : report.rows) rows.push_back(json_of(row));
  Json skipped = Json::array();
  for (const auto& [name, reason] : report.skipped) {
    skipped.push_back({{"case", name}, {"reason", reason}});
  }
  const tn_device_info& info = report.device.info();
  const Json device{
      {"id", report.device.id()}, {"name", info.name}, {"driver", info.driver_version}};
  const Json all{{"suite", report.suite}, {"device", device}, {"rows", rows}, {"skipped", skipped}};
  std::puts(all.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}

std::vector<Row> rows_of_json(const std::string& text) {
  std::vector<Row> rows;
  Json all = Json::parse(text);
  for (Json& object : all.at("rows")) {
    const auto take = [&](const char* key) {
      const Json value = object[key];
      object.erase(key);
      return value;
    };
    Row& row = rows.emplace_back();
    row.name = take("case");
    row.ours = {take("ours_us").get<double>() / 1e6, take("ours_spread")};
    row.peer = take("peer");
    row.theirs = {take("peer_us").get<double>() / 1e6, take("peer_spread")};
    if (object.contains("note")) row.note = take("note");
    object.erase("ratio");
    for (const auto& [name, value] : object.items()) row.figures.push_back({name, value});
  }
  return rows;
}

}  // namespace tenon::bench
