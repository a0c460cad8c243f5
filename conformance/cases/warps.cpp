/// \file
/// Cases on warps, at whatever size the device has.
#include <algorithm>

#include "conformance/cases/case.hpp"
#include "conformance/cases/device/programs.hpp"

namespace tenon::conformance {
namespace {

/// Two blocks of one shape. A slot is a thread's place in the launch.
struct Warps {
  Warps(Trial& trial, Dim3 block)
      : size{trial.info.warp_size},
        threads{volume(block)},
        slots{2 * threads},
        shape{.grid = 2, .block = block, .shared_bytes = static_cast<u32>(4 * threads)} {
    trial.circumstances = format("with blocks of {}", describe(block));
  }

  size_t lane(size_t slot) const { return slot % threads % size; }
  size_t warp(size_t slot) const { return slot % threads / size; }
  /// The slot of lane 0 in the same warp.
  size_t first(size_t slot) const { return slot - lane(slot); }
  /// How many lanes that warp has: fewer than `size` at the end of some blocks.
  size_t lanes(size_t slot) const { return std::min(size, threads - warp(slot) * size); }

  std::string name(size_t slot) const {
    return format("lane {} of warp {}", lane(slot), warp(slot));
  }
  Label label() const {
    return [this](size_t slot) { return name(slot); };
  }

  size_t size, threads, slots;
  LaunchShape shape;
};

constexpr Dim3 whole_warps{8, 4, 4};
/// Its rows straddle warps, and its last warp is partial at every size above 1.
constexpr Dim3 partial_warp{7, 5, 3};

u32 diverged(u32 value) { return churn(value, value % 16); }

}  // namespace

TN_CASE(.name = "warp.lanes", .rule = "warp-layout", .source = "warps.cpp",
        .kernels = {"record_lanes"}) {
  for (const Dim3& block : {whole_warps, partial_warp}) {
    const Warps warps{trial, block};
    const auto records = trial.output<i32>(3 * warps.slots);
    trial.launch("record_lanes", warps.shape, records);
    const auto label = [&](size_t index) {
      constexpr const char* fields[] = {"lane_id()", "warp_idx()", "warp_size"};
      return format("{} of thread {}", fields[index % 3], index / 3 % warps.threads);
    };
    trial.expect_each(records, label, [&](size_t index) {
      return std::array{warps.lane(index / 3), warps.warp(index / 3), warps.size}[index % 3];
    });
  }
}

TN_CASE(.name = "warp.ballot", .rule = "ballot", .source = "warps.cpp", .kernels = {"vote"}) {
  for (const Dim3& block : {whole_warps, partial_warp}) {
    const Warps warps{trial, block};
    const std::function<bool(size_t)> votes[] = {
        [](size_t) { return true; }, [](size_t) { return false; },
        [&](size_t slot) { return warps.lane(slot) == warps.lanes(slot) - 1; },
        [&](size_t) { return trial.random_below(2) == 1; }};
    for (const auto& vote : votes) {
      std::vector<u8> predicates(warps.slots);
      for (size_t slot = 0; slot < warps.slots; ++slot) predicates[slot] = vote(slot) ? 1 : 0;
      const auto masks = trial.output<u64>(warps.slots);
      trial.launch("vote", warps.shape, trial.input(predicates), masks);
      trial.expect_each(masks, warps.label(), [&](size_t slot) {
        u64 mask = 0;
        for (size_t lane = 0; lane < warps.lanes(slot); ++lane) {
          mask |= u64{predicates[warps.first(slot) + lane]} << lane;
        }
        return mask;
      });
    }
  }
}

TN_CASE(.name = "warp.shuffle", .rule = "shuffle", .source = "warps.cpp",
        .kernels = {"shuffle_from"}) {
  for (const Dim3& block : {whole_warps, partial_warp}) {
    const Warps warps{trial, block};
    const auto in = trial.random<u32>(warps.slots);
    std::vector<i32> sources(warps.slots);
    for (size_t slot = 0; slot < warps.slots; ++slot) {
      sources[slot] = static_cast<i32>(trial.random_below(warps.lanes(slot)));
    }
    const auto out = trial.output<u32>(warps.slots);
    trial.launch("shuffle_from", warps.shape, trial.input(in), trial.input(sources), out);
    trial.expect_each(
        out,
        [&](size_t slot) { return format("{}, from lane {},", warps.name(slot), sources[slot]); },
        [&](size_t slot) { return diverged(in[warps.first(slot) + sources[slot]]); });
  }
}

TN_CASE(.name = "warp.shuffle_xor", .rule = "shuffle", .source = "warps.cpp",
        .kernels = {"shuffle_with_each_mask"}) {
  const Warps warps{trial, whole_warps};
  const size_t masks = warps.size;
  const auto in = trial.random<u32>(warps.slots);
  const auto out = trial.output<u32>(warps.slots * masks);
  trial.launch("shuffle_with_each_mask", warps.shape, trial.input(in), out,
               static_cast<i32>(masks));
  trial.expect_each(
      out,
      [&](size_t index) {
        return format("{}, by mask {},", warps.name(index / masks), index % masks);
      },
      [&](size_t index) { return in[(index / masks) ^ (index % masks)]; });
}

TN_CASE(.name = "warp.sum", .rule = "shuffle", .source = "warps.cpp", .kernels = {"sum_lanes"}) {
  for (const Dim3& block : {whole_warps, partial_warp}) {
    const Warps warps{trial, block};
    const auto in = trial.random<u32>(warps.slots);
    const auto sums = trial.output<u32>(warps.slots);
    trial.launch("sum_lanes", warps.shape, trial.input(in), sums);
    trial.expect_each(sums, warps.label(), [&](size_t slot) {
      u32 sum = 0;
      for (size_t lane = 0; lane < warps.lanes(slot); ++lane)
        sum += diverged(in[warps.first(slot) + lane]);
      return sum;
    });
  }
}

TN_CASE(.name = "warp.barrier", .rule = "warp-barrier", .source = "warps.cpp",
        .kernels = {"reverse_within_warps"}) {
  const Warps warps{trial, whole_warps};
  const auto in = trial.random<u32>(warps.slots);
  const auto values = trial.inout(in);
  trial.launch("reverse_within_warps", warps.shape, values);
  trial.expect_each(values, warps.label(), [&](size_t slot) {
    const size_t rounds = warps.warp(slot) % 2 == 0 ? 0 : 1 + warps.warp(slot) % 3;
    u32 value = in[rounds % 2 == 0 ? slot : slot ^ (warps.size - 1)];
    for (size_t round = 0; round < rounds; ++round) value = diverged(value);
    return value;
  });
}

}  // namespace tenon::conformance
