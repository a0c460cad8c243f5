#include "driver/linux_files.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <optional>
#include <string_view>

namespace tenon::cpu {
namespace {

/// The start of a file, which holds all that is wanted here; empty if it cannot be read.
std::string read(const std::string& path) {
  std::string text;
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    text.resize(8192);
    text.resize(std::fread(text.data(), 1, text.size(), file));
    std::fclose(file);
  }
  return text;
}

/// Removes and returns the part of `text` before `separator`.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// What follows `key` on the first line that starts with it.
std::string_view field(std::string_view text, std::string_view key) {
  while (!text.empty()) {
    std::string_view line = take(text, '\n');
    if (!line.starts_with(key)) continue;
    return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return {};
}

/// The number that `text` starts with. "max" and "-1", which mean no limit, give none.
std::optional<std::uint64_t> number(std::string_view text) {
  std::uint64_t value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return {};
  return value;
}

std::uint64_t memory_limit_of(const std::string& group) {
  return number(read(group + "/memory.max") + read(group + "/memory.limit_in_bytes"))
      .value_or(LinuxFiles::unlimited);
}

}  // namespace

std::vector<std::string> LinuxFiles::groups(const std::string& controller) const {
  std::vector<std::string> folders;
  const std::string text = read(root_ + "/proc/self/cgroup");
  for (std::string_view lines = text; !lines.empty();) {
    std::string_view path = take(lines, '\n');
    take(path, ':');
    const std::string controllers{take(path, ':')};  // Empty in version 2.
    const bool named = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!named && !controllers.empty()) continue;
    const std::string mount = root_ + "/sys/fs/cgroup" + (named ? "/" + controller : "");
    for (; path.starts_with('/'); path = path.substr(0, path.rfind('/'))) {
      folders.push_back(mount + std::string{path});
    }
    folders.push_back(mount);
  }
  return folders;
}

std::string LinuxFiles::processor_name() const {
  return std::string{field(read(root_ + "/proc/cpuinfo"), "model name")};
}

std::array<std::uint64_t, 3> LinuxFiles::cache_bytes() const {
  std::array<std::uint64_t, 3> sizes{};
  for (int index = 0;; ++index) {
    const std::string cache =
        root_ + "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    const std::uint64_t level = number(read(cache + "/level")).value_or(0);
    if (level == 0) return sizes;
    if (level > sizes.size() || read(cache + "/type").starts_with("Instruction")) continue;
    sizes[level - 1] = number(read(cache + "/size")).value_or(0) * 1024;
  }
}

std::uint64_t LinuxFiles::processor_quota() const {
  std::uint64_t processors = unlimited;
  for (const std::string& group : groups("cpu")) {
    std::string text = read(group + "/cpu.max");
    if (text.empty()) {
      text = read(group + "/cpu.cfs_quota_us") + " " + read(group + "/cpu.cfs_period_us");
    }
    std::string_view rest = text;
    const std::uint64_t quota = number(take(rest, ' ')).value_or(0);
    const std::uint64_t period = number(rest).value_or(0);
    if (quota != 0 && period != 0) processors = std::min(processors, (quota + period - 1) / period);
  }
  return processors;
}

std::uint64_t LinuxFiles::memory_limit() const {
  std::uint64_t limit = unlimited;
  for (const std::string& group : groups("memory")) limit = std::min(limit, memory_limit_of(group));
  return limit;
}

std::uint64_t LinuxFiles::available_memory() const {
  const auto kibibytes = number(field(read(root_ + "/proc/meminfo"), "MemAvailable"));
  std::uint64_t available = kibibytes ? *kibibytes * 1024 : unlimited;
  for (const std::string& group : groups("memory")) {
    const std::uint64_t limit = memory_limit_of(group);
    if (limit == unlimited) continue;
    // Cached files count towards a group's usage but can be dropped, so only this is spoken for.
    const std::string statistics = read(group + "/memory.stat");
    std::uint64_t used = 0;
    for (const char* key : {"anon ", "total_rss ", "shmem "}) {
      used += number(field(statistics, key)).value_or(0);
    }
    available = std::min(available, limit - std::min(limit, used));
  }
  return available;
}

std::uint64_t LinuxFiles::resident_memory() const {
  return number(field(read(root_ + "/proc/self/status"), "RssAnon")).value_or(0) * 1024;
}

}  // namespace tenon::cpu
