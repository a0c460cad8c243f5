/// \file
/// Cases on atomics, fences and progress.
#include <algorithm>

#include "conformance/cases/case.hpp"
#include "conformance/cases/device/programs.hpp"
#include "core/support/names.hpp"

namespace tenon::conformance {
namespace {

/// In the order of `apply_each`. Floats have the first six.
constexpr const char* atomic_names[] = {"atomic_add", "atomic_sub",      "atomic_min",
                                        "atomic_max", "atomic_exchange", "atomic_compare_exchange",
                                        "atomic_and", "atomic_or",       "atomic_xor"};
constexpr size_t exchange_index = 4;
constexpr size_t atomic_blocks = 24;
constexpr size_t atomic_block_threads = 128;

template <typename T>
T apply_atomic(size_t operation, T cell, T operand) {
  if (operation == 2) return std::min(cell, operand);
  if (operation == 3) return std::max(cell, operand);
  if (operation == exchange_index) return operand;
  if constexpr (std::is_integral_v<T>) {
    if (operation == 6) return cell & operand;
    if (operation == 7) return cell | operand;
    if (operation == 8) return cell ^ operand;
  }
  return operation == 1 ? cell - operand : cell + operand;
}

/// Numbers whose sums are exact and do not overflow, in any order.
template <typename T>
std::vector<T> summable(Trial& trial, size_t count) {
  if constexpr (std::is_unsigned_v<T>) return trial.random<T>(count);
  const i64 bound = std::is_integral_v<T> ? i64{1} << (8 * sizeof(T) - 14) : 1000;
  std::vector<T> values(count);
  for (T& value : values)
    value = static_cast<T>(static_cast<i64>(trial.random_below(2 * bound)) - bound);
  return values;
}

/// Each thread applies every operation. `rows` of cells serve each block, or the whole grid.
template <typename T>
void combine(Trial& trial, const std::string& kernel, bool in_shared, bool contended) {
  constexpr size_t width = std::is_integral_v<T> ? 9 : 6;
  const size_t threads = in_shared ? atomic_block_threads : atomic_blocks * atomic_block_threads;
  const size_t rows = contended ? threads / 32 : threads;
  const size_t tables = in_shared ? atomic_blocks : 1;
  trial.circumstances = format("in {} memory, {} other threads", in_shared ? "shared" : "global",
                               contended ? "among" : "away from");
  auto expected = summable<T>(trial, tables * rows * width);
  const auto operands = summable<T>(trial, atomic_blocks * atomic_block_threads * width);
  const auto cells = trial.inout(expected);
  const auto olds = trial.output<T>(operands.size());
  const u32 shared_bytes = atomic_block_threads * width * sizeof(T);
  trial.launch(kernel,
               {.grid = atomic_blocks, .block = atomic_block_threads, .shared_bytes = shared_bytes},
               cells, static_cast<i32>(rows), trial.input(operands), olds, in_shared);

  const auto label = [](const char* what) {
    return [what](size_t index) {
      return format("{} {} {}", atomic_names[index % width], what, index / width);
    };
  };
  if (!contended) trial.expect(olds, label("in thread"), expected);
  const auto returned = trial.stream.download(olds);
  for (size_t index = 0; index < operands.size(); ++index) {
    const size_t thread = index / width;
    T& cell = expected[(thread / threads * rows + thread % threads % rows) * width + index % width];
    if (contended && index % width == exchange_index) {
      // Whichever came last, a cell holds what went in less what came out.
      cell += operands[index] - returned[index];
    } else {
      cell = apply_atomic(index % width, cell, operands[index]);
    }
  }
  trial.expect(cells, label("on cell"), expected);
}

template <typename T>
void add_atomics(Suite& suite, tn_capabilities needs = 0) {
  const std::string kernel = format("combine<{}>", dtype_name(dtype_of<T>));
  suite.add({.name = format("atomics.{}", dtype_name(dtype_of<T>)),
             .rule = "atomics",
             .needs = needs,
             .source = "atomics.cpp",
             .kernels = {kernel}},
            [kernel](Trial& trial) {
              for (const bool contended : {false, true}) {
                for (const bool in_shared : {false, true})
                  combine<T>(trial, kernel, in_shared, contended);
              }
            });
}

}  // namespace

TN_CASES() {
  add_atomics<i32>(suite);
  add_atomics<u32>(suite);
  add_atomics<f32>(suite);
  add_atomics<i64>(suite, TN_CAN(ATOMIC_64));
  add_atomics<u64>(suite, TN_CAN(ATOMIC_64));
  add_atomics<f64>(suite, TN_CAN(ATOMIC_64) | TN_CAN(F64));
}

TN_CASE(.name = "atomics.tickets", .rule = "atomics", .source = "atomics.cpp",
        .kernels = {"draw_tickets"}) {
  constexpr u32 count = 256 * 128 * 8;
  const auto counter = trial.inout<u32>({0});
  const auto tickets = trial.output<u32>(count);
  trial.launch("draw_tickets", {.grid = 256, .block = 128}, counter, tickets, 8);
  trial.expect(counter, [](size_t) { return "a counter that every block adds to"; }, {count});
  std::vector<u8> draws(count);
  for (const u32 ticket : trial.stream.download(tickets)) ++draws[ticket % count];
  trial.expect(draws, "counting the draws of ticket", std::vector<u8>(count, 1));
}

TN_CASE(.name = "atomics.fence", .rule = "fences", .source = "atomics.cpp",
        .kernels = {"sum_in_last_block"}) {
  const auto in = trial.random<u32>(400 * 64);
  const auto sums = trial.output<u32>(64);
  trial.launch("sum_in_last_block", {.grid = 400, .block = 64}, trial.input(in),
               trial.output<u32>(in.size()), trial.inout<u32>({0}), sums);
  trial.expect_each(sums, "the last block's sum", [&](size_t thread) {
    u32 sum = 0;
    for (size_t index = thread; index < in.size(); index += 64) sum += scramble(in[index]);
    return sum;
  });
}

TN_CASE(.name = "atomics.warp_progress", .rule = "progress", .needs = TN_CAN(WARP_PROGRESS),
        .source = "atomics.cpp", .kernels = {"take_turns"}) {
  const auto seeds = trial.random<u32>(4);
  const auto states = trial.inout(seeds);
  trial.launch("take_turns", {.grid = 4, .block = 128}, states, u32{20});
  trial.expect_each(states, "block", [&](size_t block) { return churn(seeds[block], 20); });
}

TN_CASE(.name = "atomics.block_progress", .rule = "progress", .needs = TN_CAN(BLOCK_PROGRESS),
        .source = "atomics.cpp", .kernels = {"chain_blocks"}) {
  const u32 chained = std::min(8 * trial.info.compute_units, 2000U) + 16;
  const u32 seed = trial.random<u32>(1)[0];
  const auto state = trial.inout<u32>({seed});
  trial.launch("chain_blocks", {.grid = chained}, trial.inout<u32>({0}), trial.inout<u32>({0}),
               state);
  trial.expect(state, [](size_t) { return "a chain of waiting blocks"; }, {churn(seed, chained)});
}

}  // namespace tenon::conformance
