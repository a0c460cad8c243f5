#include "random_program.hpp"

#include "core/support/text.hpp"

namespace tenon::cpu {

struct RandomProgram::Thread {
  std::uint32_t index;
  std::array<std::uint32_t, 4> registers;
  int fuel;
  std::array<std::uint32_t, 4> array{};
  std::uint32_t side = 0;
  std::size_t step = 0;
};

RandomProgram::RandomProgram(std::uint64_t seed) {
  const auto below = [&seed](std::uint32_t limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>(((seed ^ (seed >> 29)) * 0xbf58476d1ce4e5b9U) >> 32) % limit;
  };
  constexpr Kind kinds[] = {Kind::mix,   Kind::mix,  Kind::count,    Kind::count,
                            Kind::store, Kind::load, Kind::exchange, Kind::exchange,
                            Kind::jump,  Kind::jump, Kind::jump,     Kind::jump};
  const std::uint32_t length = 8 + below(16);
  while (steps_.size() < length) {
    Step step{kinds[below(std::size(kinds))], below(4), below(4), 1 + below(30), below(length + 1)};
    if (step.kind == Kind::load || step.kind == Kind::exchange) step.to |= 2;
    if (step.kind == Kind::mix && step.to < 2) step.from %= 2;
    steps_.push_back(step);
  }
}

std::string RandomProgram::statement(std::size_t index) const {
  const auto [kind, to, from, constant, target] = steps_[index];
  switch (kind) {
    case Kind::mix:
      return format("r{0} = (r{0} >> 1) * {2} + r{1};", to, from, constant);
    case Kind::count:
      return format("r{} += {};", to, constant);
    case Kind::store:
      return format("array[r{} % 4] = r{};", to, from);
    case Kind::load:
      return format("r{} ^= array[r{} % 4];", to, from);
    case Kind::exchange:
      // Alternating sides keeps the next exchange's writes away from this one's reads.
      return format(
          "shared[side][thread] = r{}; barrier(); r{} += shared[side][(thread + {}) % threads]; "
          "side ^= 1;",
          from, to, constant);
    case Kind::jump:
      return format("if (r{} % 31 < {}) {{ {} goto step{}; }}", from, constant,
                    target <= index ? format("if (--fuel < 0) goto step{};", steps_.size()) : "",
                    target);
  }
  return {};
}

std::string RandomProgram::source(const std::string& name) const {
  std::string text = format(
      "TN_KERNEL void {}(u32* results, u32 input, i32 fuel) {{\n"
      "  TN_SHARED u32 shared[2][{}];\n"
      "  const u32 thread = linear_thread_idx(), threads = block_threads(), block = "
      "block_idx().x;\n"
      "  u32 r0 = input, r1 = block, r2 = thread, r3 = thread * 7 + input, side = 0;\n"
      "  [[maybe_unused]] u32 array[4] = {{}};\n"
      "  shared[0][thread] = shared[1][thread] = side;\n",
      name, max_threads);
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    text += format("step{}: {}\n", index, statement(index));
  }
  return text + format(
                    "step{}: results[block * threads + thread] = ((r0 * 31 + r1) * 31 + r2) * 31 + "
                    "r3;\n}}\n",
                    steps_.size());
}

void RandomProgram::advance(Thread& thread, Shared& shared) const {
  auto& r = thread.registers;
  while (thread.step < steps_.size()) {
    const auto [kind, to, from, constant, target] = steps_[thread.step];
    if (kind == Kind::exchange) {
      shared[thread.side][thread.index] = r[from];
      return;
    }
    if (kind == Kind::mix) r[to] = (r[to] >> 1) * constant + r[from];
    if (kind == Kind::count) r[to] += constant;
    if (kind == Kind::store) thread.array[r[to] % 4] = r[from];
    if (kind == Kind::load) r[to] ^= thread.array[r[from] % 4];
    if (kind == Kind::jump && r[from] % 31 < constant) {
      thread.step = target <= thread.step && --thread.fuel < 0 ? steps_.size() : target;
    } else {
      ++thread.step;
    }
  }
}

std::optional<RandomProgram::Outcome> RandomProgram::run(std::uint32_t block, std::uint32_t threads,
                                                         std::uint32_t input, int fuel) const {
  std::vector<Thread> all;
  all.reserve(threads);
  for (std::uint32_t i = 0; i < threads; ++i)
    all.push_back({i, {input, block, i, i * 7 + input}, fuel});
  Shared shared{};
  Outcome outcome;
  for (;; ++outcome.barriers) {
    std::optional<std::size_t> barrier;
    for (Thread& thread : all) {
      advance(thread, shared);
      if (thread.step == steps_.size()) continue;
      if (barrier && barrier != thread.step) return {};
      barrier = thread.step;
    }
    if (!barrier) break;
    const Step& exchange = steps_[*barrier];
    for (Thread& thread : all) {
      if (thread.step != barrier) continue;
      thread.registers[exchange.to] +=
          shared[thread.side][(thread.index + exchange.constant) % threads];
      thread.side ^= 1;
      ++thread.step;
    }
  }
  for (const Thread& thread : all) {
    const auto& r = thread.registers;
    outcome.results.push_back(((r[0] * 31 + r[1]) * 31 + r[2]) * 31 + r[3]);
  }
  return outcome;
}

}  // namespace tenon::cpu
