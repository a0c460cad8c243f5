/// \file
/// A pipeline in which every thread both loads and multiplies: a double buffer, or more stages.
#pragma once

#include <utility>

#include <tenon/device.hpp>

namespace tenon {

/// `Stages` pairs of tiles in shared memory. One pair is in use while the others are on their way.
/// Two make a double buffer. More pay only with asynchronous copies, which outlast a step. One
/// overlaps nothing, and is for tiles of which two pairs do not fit.
template <typename ATile, typename BTile, int Stages>
class StagedPipeline {
  static_assert(Stages >= 1, "give a pipeline at least one stage");

 public:
  struct Stage {
    ATile a;
    BTile b;
  };

  /// Calls `use(const Stage&)` with the first `steps` tiles of two `TileFeed`s, at the cost of one
  /// barrier each. The whole block calls it. Nothing may be using this memory before, and nothing
  /// is after.
  TN_INLINE void run(auto a, auto b, int steps, auto use) {
    fill(a, b);
    turn(a, b, steps, use);
  }

  /// The two halves of `run`, for a kernel that has other work while the first tiles arrive.
  TN_INLINE void fill(auto& a, auto& b) {
#pragma nounroll
    for (int stage = 0; stage < Stages - 1; ++stage) load(a, b, stages_[stage]);
  }

  TN_INLINE void turn(auto& a, auto& b, int steps, auto use) {
    int filling = Stages - 1;
    int reading = 0;
#pragma nounroll
    for (int step = 0; step < steps; ++step) {
      if constexpr (Stages == 1) load(a, b, stages_[0]);
      async_wait<max(Stages - 2, 0)>();
      barrier();
      if constexpr (Stages == 1) {
        use(std::as_const(stages_[0]));
        barrier();
      } else {
        overlap(a, b, &stages_[filling], &stages_[reading], [&](const Stage* full) { use(*full); });
        filling = reading;
        reading = reading == Stages - 1 ? 0 : reading + 1;
      }
    }
    async_wait<0>();
    barrier();
  }

 private:
  TN_INLINE static void load(auto& a, auto& b, Stage& stage) {
    overlap(a, b, &stage, nullptr, [](const Stage*) {});
  }

  /// A compiler that tracks loads to shared memory makes every read of it wait for them, unless it
  /// knows that the two do not meet. `__restrict` gives each side an alias scope that says so.
  TN_INLINE static void overlap(auto& a, auto& b, Stage* __restrict filling,
                                const Stage* __restrict reading, auto use) {
    a.start(filling->a);
    b.start(filling->b);
    use(reading);
    a.land(filling->a);
    b.land(filling->b);
    async_commit();
  }

  Stage stages_[Stages];
};

}  // namespace tenon
