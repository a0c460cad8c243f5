// Pass --rand-seed=N to try other programs.
#include <tenon/tenon.hpp>

#include "core/testing/testing.hpp"
#include "random_program.hpp"

namespace tenon::cpu {
namespace {

constexpr std::size_t program_count = 32;
constexpr u32 blocks = 3;
constexpr i32 fuel = 12;

struct Launch {
  Dim3 block;
  u32 input;
  std::vector<u32> expected;
};

/// The launches that are valid for the program, and take it through several barriers.
std::vector<Launch> good_launches(const RandomProgram& program) {
  std::vector<Launch> launches;
  u32 input = 0;
  for (const Dim3 shape : {Dim3{37}, Dim3{64}, Dim3{16, 2}, Dim3{3, 2, 2}, Dim3{9}, Dim3{2}}) {
    Launch launch{shape, input += 1009};
    int barriers = 0;
    u32 block = 0;
    for (; block < blocks; ++block) {
      const auto outcome = program.run(block, shape.x * shape.y * shape.z, input, fuel);
      if (!outcome) break;
      barriers += outcome->barriers;
      launch.expected.insert(launch.expected.end(), outcome->results.begin(),
                             outcome->results.end());
    }
    if (block == blocks && barriers >= 12) launches.push_back(launch);
  }
  return launches;
}

TEST_CASE("random kernels with barriers agree with a model") {
  std::vector<std::string> names;
  std::vector<std::string> sources;
  std::vector<std::vector<Launch>> launches;
  std::string text = "#include <tenon/device.hpp>\nusing namespace tenon;\n";
  for (u64 seed = u64{doctest::getContextOptions()->rand_seed} << 32; names.size() < program_count;
       ++seed) {
    const RandomProgram program{seed};
    const std::vector<Launch> good = good_launches(program);
    if (good.size() < 3) continue;
    names.push_back("program_" + std::to_string(seed));
    sources.push_back(program.source(names.back()));
    text += sources.back();
    launches.push_back(good);
  }

  const Stream stream{select_device("cpu")};
  const std::vector<Kernel> kernels = Module{stream.device(), text}.kernels(names);
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    INFO(sources[i]);
    for (const Launch& launch : launches[i]) {
      CAPTURE(launch.input);
      const auto results = stream.upload(std::vector<u32>(launch.expected.size(), 0xdeadbeef));
      stream.launch(kernels[i], {.grid = blocks, .block = launch.block}, results, launch.input,
                    fuel);
      CHECK(stream.download(results) == launch.expected);
    }
  }
}

}  // namespace
}  // namespace tenon::cpu
