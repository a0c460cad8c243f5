/// \file
/// What Linux says of the machine in /proc and /sys, under either version of control groups.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace tenon::cpu {

class LinuxFiles {
 public:
  /// What a limit reads as where there is none.
  static constexpr std::uint64_t unlimited = UINT64_MAX;

  /// `root` goes in front of every path: empty, or a folder laid out like a machine.
  explicit LinuxFiles(std::string root) : root_{std::move(root)} {}

  std::string processor_name() const;
  std::array<std::uint64_t, 3> cache_bytes() const;
  /// The tightest quota on this process, rounded up to whole processors.
  std::uint64_t processor_quota() const;
  std::uint64_t memory_limit() const;
  std::uint64_t available_memory() const;
  /// The process's anonymous memory.
  std::uint64_t resident_memory() const;

 private:
  /// The folders of the process's group for that controller and of its ancestors, which all bind.
  std::vector<std::string> groups(const std::string& controller) const;

  std::string root_;
};

}  // namespace tenon::cpu
