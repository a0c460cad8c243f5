#include "driver/chips.hpp"

#include <tenon/error.hpp>

namespace tenon::nvidia {
namespace {

constexpr std::uint32_t kib = 1024;

/// Oldest first, as are the releases.
constexpr Chip chips[] = {
    {80, 80, 163 * kib}, {86, 80, 99 * kib},   {87, 80, 163 * kib},  {89, 81, 99 * kib},
    {90, 80, 227 * kib}, {100, 86, 227 * kib}, {103, 88, 227 * kib}, {110, 90, 227 * kib},
    {120, 87, 99 * kib}, {121, 88, 99 * kib},
};

struct Release {
  int cuda_version;
  int ptx;
};

/// Each PTX version that LLVM writes, with the first CUDA release that reads it.
constexpr Release releases[] = {{12000, 80}, {12010, 81}, {12020, 82}, {12030, 83}, {12040, 84},
                                {12050, 85}, {12070, 86}, {12080, 87}, {12090, 88}, {13000, 90}};

/// `features` is empty, or starts with a plus.
Architecture with_features(Architecture architecture, std::string_view features) {
  if (features.empty()) return architecture;
  std::string known;
  for (const Release& release : releases) {
    if (release.ptx < architecture.chip.oldest_ptx) continue;
    architecture.ptx = release.ptx;
    if (architecture.features() == features) return architecture;
    known += " " + architecture.features();
  }
  throw Error{TN_ERROR_NOT_FOUND, architecture.cpu() + " has no feature '" + std::string{features} +
                                      "'; it takes one of:" + known};
}

}  // namespace

std::string Architecture::cpu() const {
  return "sm_" + std::to_string(chip.sm) + (specific ? "a" : "");
}

std::string Architecture::features() const { return "+ptx" + std::to_string(ptx); }

bool Architecture::runs(const Architecture& other) const {
  if (other.ptx > ptx) return false;
  return other.specific ? specific && other.chip.sm == chip.sm : other.chip.sm <= chip.sm;
}

Architecture parse_architecture(std::string_view name) {
  const std::string_view cpu = name.substr(0, name.find('+'));
  std::string known;
  for (const Chip& chip : chips) {
    for (const bool specific : {false, true}) {
      if (specific && chip.sm < hopper_sm) continue;
      const Architecture candidate{chip, specific, chip.oldest_ptx};
      if (candidate.cpu() == cpu) return with_features(candidate, name.substr(cpu.size()));
      known += " " + candidate.cpu();
    }
  }
  throw Error{TN_ERROR_NOT_FOUND,
              "there is no architecture '" + std::string{cpu} + "'; there are:" + known};
}

std::optional<Architecture> choose_architecture(int sm, std::uint32_t max_shared_bytes,
                                                int cuda_version) {
  int ptx = 0;
  for (const Release& release : releases) {
    if (release.cuda_version <= cuda_version) ptx = release.ptx;
  }
  std::optional<Architecture> best;
  for (const Chip& chip : chips) {
    if (chip.sm <= sm && chip.oldest_ptx <= ptx && chip.max_shared_bytes <= max_shared_bytes) {
      best = Architecture{chip, chip.sm == sm && sm >= hopper_sm, ptx};
    }
  }
  return best;
}

}  // namespace tenon::nvidia
