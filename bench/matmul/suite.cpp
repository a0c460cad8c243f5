/// \file
/// `tenon-bench matmul`: the kernel library's matmul against the best library for the device.
#include <algorithm>
#include <numeric>

#include <tenon/kernels.hpp>

#include "bench/matmul/peer.hpp"
#include "bench/suites.hpp"
#include "core/support/names.hpp"
#include "core/support/text.hpp"

namespace tenon::bench {
namespace {

const MatmulPeer* const peers[] = {&cublas_lt, &openblas};
/// How many of a peer's settings are timed in full, after a short heat among them all.
constexpr std::size_t finalists = 2;

struct Case {
  const char* family;
  Product product;
};

std::vector<Case> processor_cases() {
  std::vector<Case> cases;
  for (const i64 size : {256, 512, 1024, 2048, 4096}) {
    cases.push_back({"square", {TN_DTYPE_F32, size, size, size}});
  }
  for (const i64 m : {1, 8, 64, 512}) {
    cases.push_back({"linear", {TN_DTYPE_F32, m, 4096, 4096, true}});
  }
  constexpr i64 ragged[][3] = {{1000, 1000, 1000}, {777, 3001, 234}, {5, 2500, 1500}};
  for (const auto& [m, n, k] : ragged) cases.push_back({"ragged", {TN_DTYPE_F32, m, n, k}});
  return cases;
}

std::vector<Case> accelerator_cases() {
  std::vector<Case> cases;
  for (const i64 size : {2048, 4096, 8192}) {
    cases.push_back({"square", {TN_DTYPE_BF16, size, size, size}});
  }
  // N and K of Llama-3.1-8B's linear layers. M is the number of tokens.
  constexpr i64 layers[][2] = {{6144, 4096}, {4096, 4096}, {14336, 4096}, {4096, 14336}};
  for (const i64 m : {512, 2048, 8192, 1, 8, 16, 32, 64}) {
    for (const auto& [n, k] : layers) {
      cases.push_back({m > 64 ? "prefill" : "decode", {TN_DTYPE_BF16, m, n, k, true}});
    }
  }
  // No tile divides these, and the rows of the last two are not aligned.
  constexpr i64 ragged[][3] = {{1000, 1000, 1000}, {3000, 5000, 520},  {328, 7112, 6200},
                               {5555, 2600, 3336}, {2047, 3001, 4093}, {777, 6001, 1234}};
  for (const auto& [m, n, k] : ragged) cases.push_back({"ragged", {TN_DTYPE_F16, m, n, k}});
  return cases;
}

Plan plan_for(const Device& device, const Product& product, const Operands& operands) {
  const auto [dtype, m, n, k, b_transposed] = product;
  const std::vector<i64> b_strides = b_transposed ? std::vector<i64>{1, k} : std::vector<i64>{n, 1};
  return {device,
          {.operation = "matmul",
           .inputs = {{operands.a, dtype, {m, k}}, {operands.b, dtype, {k, n}, b_strides}},
           .outputs = {{operands.c, dtype, {m, n}}}}};
}

std::vector<Side> fastest(const Stream& stream, const std::vector<Side>& sides, Method method) {
  if (sides.size() <= finalists) return sides;
  method.samples = 3;
  method.warm_up_seconds = method.sample_seconds;
  const std::vector<Timing> timings = time_sides(stream, sides, method);
  std::vector<std::size_t> order(sides.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return timings[index].seconds; });
  std::vector<Side> best;
  best.reserve(finalists);
  for (std::size_t place = 0; place < finalists; ++place) best.push_back(sides[order[place]]);
  return best;
}

/// Without a peer, the row has only Tenon's own time, and its note says why.
void add_peer(const Bench& bench, const Product& product, const Workload& workload,
              Comparison& comparison) {
  const auto* const peer = std::ranges::find_if(
      peers, [&](const MatmulPeer* candidate) { return candidate->serves(bench.device()); });
  if (peer == std::end(peers)) {
    comparison.note += "; no peer is known for this device";
    return;
  }
  std::vector<Side> sides;
  try {
    for (const PeerSetting& setting : (*peer)->settings(bench.stream(), product)) {
      sides.push_back({setting.name, [&workload, run = setting.run](std::size_t call) {
                         run(workload.operands(call));
                       }});
    }
  } catch (const Error& error) {
    if (error.status() != TN_ERROR_NOT_FOUND) throw;
    comparison.note += format("; no peer: {}", error.what());
  }
  comparison.method = (*peer)->method;
  comparison.peers = fastest(bench.stream(), sides, comparison.method);
}

void measure(Bench& bench, const Case& entry) {
  const Product& product = entry.product;
  const std::string name = format("{}/{}/{}x{}x{}", entry.family, dtype_name(product.dtype),
                                  product.m, product.n, product.k);
  if (!bench.wants(name)) return;

  const Workload workload{bench, product};
  const Plan plan = plan_for(bench.device(), product, workload.operands(0));
  Comparison comparison{.name = name,
                        .ours =
                            [&](std::size_t call) {
                              const auto& [a, b, c] = workload.operands(call);
                              plan.run(bench.stream(), {a, b, c});
                            },
                        .flops = 2.0 * product.m * product.n * product.k,
                        .bytes = static_cast<double>(workload.bytes()),
                        .note = plan.candidate()};
  add_peer(bench, product, workload, comparison);
  comparison.check = [&] {
    workload.check({"Tenon", comparison.ours});
    for (const Side& side : comparison.peers) workload.check(side);
  };
  bench.compare(comparison);
}

}  // namespace

void matmul_suite(Bench& bench) {
  const bool is_accelerator = bench.device().info().kind > TN_DEVICE_CPU;
  for (const Case& entry : is_accelerator ? accelerator_cases() : processor_cases()) {
    measure(bench, entry);
  }
}

}  // namespace tenon::bench
