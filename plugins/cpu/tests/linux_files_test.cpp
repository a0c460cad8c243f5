#include "driver/linux_files.hpp"

#include <initializer_list>
#include <utility>

#include "core/support/files.hpp"
#include "core/testing/testing.hpp"

namespace tenon::cpu {
namespace {

/// A folder that stands in for the root of a machine.
struct Machine {
  Machine(std::initializer_list<std::pair<std::string, const char*>> contents) {
    for (const auto& [name, text] : contents) {
      const std::string path = folder.path() + name;
      make_folder(parent_folder(path));
      write_file(path, text);
    }
  }

  TemporaryFolder folder;
  LinuxFiles files{folder.path()};
};

TEST_CASE("the tightest limit of a version 2 group and its ancestors binds") {
  const Machine machine{
      {"/proc/self/cgroup", "0::/outer/inner\n"},
      {"/proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    8000 kB\n"},
      {"/sys/fs/cgroup/outer/cpu.max", "250000 100000\n"},
      {"/sys/fs/cgroup/outer/memory.max", "5000000\n"},
      {"/sys/fs/cgroup/outer/memory.stat", "anon_thp 7\nanon 1000000\nfile 3500000\nshmem 500\n"},
      {"/sys/fs/cgroup/outer/inner/cpu.max", "max 100000\n"},
      {"/sys/fs/cgroup/outer/inner/memory.max", "max\n"},
  };
  CHECK(machine.files.processor_quota() == 3);
  CHECK(machine.files.memory_limit() == 5000000);
  CHECK(machine.files.available_memory() == 3999500);
}

TEST_CASE("a container sees its version 1 group at the root of the mount") {
  const Machine machine{
      {"/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f\n"},
      {"/proc/meminfo", "MemAvailable: 2 kB\n"},
      {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
      {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
      {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n"},
  };
  CHECK(machine.files.processor_quota() == 1);
  CHECK(machine.files.memory_limit() == 4096);
  CHECK(machine.files.available_memory() == 2048);
}

TEST_CASE("a quota of -1 and missing files are no limit") {
  const Machine machine{
      {"/proc/self/cgroup", "1:cpu:/\n"},
      {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
      {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
  };
  CHECK(machine.files.processor_quota() == LinuxFiles::unlimited);
  CHECK(machine.files.available_memory() == LinuxFiles::unlimited);
  CHECK(machine.files.processor_name().empty());
}

TEST_CASE("the model and the data caches are read") {
  const std::string cache = "/sys/devices/system/cpu/cpu0/cache/index";
  const Machine machine{
      {"/proc/cpuinfo", "model\t\t: 143\nmodel name\t: Example Core 9\n"},
      {cache + "0/level", "1\n"},
      {cache + "0/size", "48K\n"},
      {cache + "1/level", "1\n"},
      {cache + "1/type", "Instruction\n"},
      {cache + "1/size", "32K\n"},
      {cache + "2/level", "2\n"},
      {cache + "2/size", "2048K\n"},
  };
  CHECK(machine.files.processor_name() == "Example Core 9");
  CHECK(machine.files.cache_bytes() == std::array<std::uint64_t, 3>{48 << 10, 2 << 20, 0});
}

}  // namespace
}  // namespace tenon::cpu
