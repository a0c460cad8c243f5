// The structured pieces: the scheduler on the host, and a kernel with a fused epilogue.
#include <algorithm>
#include <set>

#include <tenon/structured/tile_scheduler.hpp>
#include <tenon/tenon.hpp>

#include "core/support/narrow_float.hpp"
#include "core/support/text.hpp"
#include "core/testing/testing.hpp"

extern "C" const tn_source_files structured_test_sources;

namespace tenon::testing {
namespace {

std::vector<TileCoord> tiles_of(TileGrid grid, Team team, int block, int blocks) {
  std::vector<TileCoord> tiles;
  for (const auto job : TileScheduler{grid, team, block, blocks}) tiles.push_back(job.tile());
  return tiles;
}

void check_coverage(TileGrid grid, Team team, int teams) {
  const int rows = grid.rows * team.rows;
  const int columns = grid.columns * team.columns;
  const int blocks = teams * team.size();
  std::vector<int> visits(grid.batch * rows * columns * team.splits);
  bool in_step = true;
  for (int block = 0; block < blocks; ++block) {
    const auto tiles = tiles_of(grid, team, block, blocks);
    const auto leaders = tiles_of(grid, team, block - block % team.size(), blocks);
    const Position place = team.place_of(block);
    in_step &= std::ranges::equal(tiles, leaders, [&](TileCoord own, TileCoord leader) {
      return own.batch == leader.batch && own.row == leader.row + place.row &&
             own.column == leader.column + place.column;
    });
    for (const auto [batch, row, column] : tiles) {
      ++visits.at(((batch * rows + row) * columns + column) * team.splits + team.split_of(block));
    }
  }
  INFO(format("{} x {} patches in bands of {}, {} teams", grid.rows, grid.columns, grid.band,
              teams));
  CHECK(in_step);
  CHECK(std::ranges::count(visits, 1) == std::ssize(visits));
}

TEST_CASE("the scheduler gives out each tile once, and keeps a team on one patch") {
  for (const Team team : {Team{}, Team{2, 1}, Team{1, 2}, Team{2, 2}, Team{1, 1, 4}}) {
    for (const int rows : {1, 3, 8, 19}) {
      for (const int columns : {1, 4, 7}) {
        for (const int band : {1, 4, 8}) {
          for (const int teams : {1, 5, 66}) check_coverage({2, rows, columns, band}, team, teams);
        }
      }
    }
  }
}

TEST_CASE("tiles that run together form a square, which shares the most operands") {
  for (size_t wave = 0; wave < 16; ++wave) {
    std::set<int> rows;
    std::set<int> columns;
    for (int block = 0; block < 64; ++block) {
      const TileCoord tile = tiles_of({1, 32, 32, 8}, {}, block, 64).at(wave);
      rows.insert(tile.row);
      columns.insert(tile.column);
    }
    CHECK(rows.size() == 8);
    CHECK(columns.size() == 8);
  }
}

const Source source = Source::embedded(structured_test_sources, "structured.kernel.cpp");

TEST_CASE("a kernel with a fused epilogue compiles without a device") {
  const std::string kernel =
      "linear_relu<tenon::nvidia::WarpgroupMma<tenon::bf16, 128>, tenon::nvidia::TensorCopy>";
  const std::string text = compile("nvidia:sm_90a", source, kernel, TN_EMIT_ASSEMBLY).code;
  CHECK(text.find("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16") != std::string::npos);
  CHECK(text.find(".local") == std::string::npos);
}

/// A device's copy engine, and its asynchronous matrix atom of 64 columns for bf16.
struct PipelineAtoms {
  const tn_atom* copy = nullptr;
  const tn_atom* matrix = nullptr;

  explicit PipelineAtoms(const Device& device) {
    for (const tn_atom* atom : std::span{device.target().atoms, device.target().atom_count}) {
      const bool suits = atom->kind == TN_ATOM_MATRIX && atom->asynchronous != 0 &&
                         atom->a_type == TN_DTYPE_BF16 && atom->n == 64;
      if (atom->kind == TN_ATOM_BULK_COPY) copy = atom;
      if (suits && matrix == nullptr) matrix = atom;
    }
  }

  bool exist() const {
    const bool both = copy != nullptr && matrix != nullptr;
    if (!both) MESSAGE("not run: the device has no atoms for producer and consumer warps");
    return both;
  }
};

tn_tensor_map map_of(const Device& device, const Buffer<bf16>& buffer, u64 columns, u32 span,
                     u32 tile_rows) {
  return device.encode_tensor_map({.dtype = TN_DTYPE_BF16,
                                   .address = buffer.address(),
                                   .rank = 3,
                                   .swizzle_bytes = span,
                                   .extents = {columns, buffer.size() / columns, 1},
                                   .stride_bytes = {2, 2 * columns, buffer.size_bytes()},
                                   .tile = {span / 2, tile_rows, 1}});
}

bf16 to_bf16(f64 value) { return bf16(encode_narrow_float(TN_DTYPE_BF16, value)); }

TEST_CASE("a fused epilogue sees each sum with its coordinates") {
  const Device device = select_device(device_selector());
  const PipelineAtoms atoms{device};
  if (!atoms.exist()) return;
  const tn_atom& atom = *atoms.matrix;

  // Small integers, whose sums are exact.
  constexpr i32 m = 150;
  constexpr i32 n = 200;
  constexpr i32 k = 264;
  const auto x_at = [](i32 index) { return index * 7 % 11 - 5; };
  const auto weight_at = [](i32 index) { return index * 5 % 13 - 6; };
  std::vector<bf16> x(m * k);
  std::vector<bf16> weights(n * k);
  std::vector<f32> bias(n);
  std::vector<bf16> expected(m * n);
  for (i32 i = 0; i < m * k; ++i) x[i] = to_bf16(x_at(i));
  for (i32 i = 0; i < n * k; ++i) weights[i] = to_bf16(weight_at(i));
  for (i32 i = 0; i < n; ++i) bias[i] = i - 90;
  for (i32 i = 0; i < m * n; ++i) {
    f64 sum = bias[i % n];
    for (i32 j = 0; j < k; ++j) sum += x_at(i / n * k + j) * weight_at(i % n * k + j);
    expected[i] = to_bf16(std::max(sum, 0.0));
  }

  const Stream stream{device};
  const Buffer<bf16> x_buffer = stream.upload(x);
  const Buffer<bf16> weights_buffer = stream.upload(weights);
  const Buffer<bf16> y = stream.upload(std::vector(m * n, to_bf16(-1)));
  const u32 warp_size = device.info().warp_size;
  stream.launch(
      Module{device, source}.kernel(format("linear_relu<{}, {}>", atom.type, atoms.copy->type)),
      {.grid = 4,
       .block = atom.threads + warp_size,
       .shared_bytes = device.info().max_shared_bytes},
      map_of(device, x_buffer, k, operand_span, atom.m),
      map_of(device, weights_buffer, k, operand_span, atom.n), stream.upload(bias),
      map_of(device, y, n, result_span(2 * atom.n), atom.m / (atom.threads / warp_size)), m, n, k);
  CHECK(stream.download(y) == expected);
}

TEST_CASE("a tile that is narrower than its atom gives a fused epilogue its own columns") {
  const Device device = select_device(device_selector());
  const PipelineAtoms atoms{device};
  if (!atoms.exist()) return;
  const Source halves{.text = R"(
    #include <tenon/structured.hpp>
    using namespace tenon;
    template <typename Matrix, typename Copy>
    TN_KERNEL void number_columns(const TensorMap& y) {
      using Output = Epilogue<Matrix, Copy, bf16, Matrix::m, 32>;
      Output output{aligned_shared<typename Output::Storage>(), y, warp_idx()};
      for (int tile = 0; tile < 2; ++tile) {
        output.store({0, 0, tile}, {}, Matrix::m, 64,
                     [](f32, ElementCoord at) { return f32(at.column); });
      }
    })"};
  const tn_atom& atom = *atoms.matrix;
  std::vector<bf16> expected(atom.m * atom.n);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = to_bf16(i % atom.n);

  const Stream stream{device};
  const Buffer<bf16> y = stream.upload(std::vector(expected.size(), to_bf16(-1)));
  const u32 warp_rows = atom.m / (atom.threads / device.info().warp_size);
  stream.launch(
      Module{device, halves}.kernel(format("number_columns<{}, {}>", atom.type, atoms.copy->type)),
      {.grid = 1, .block = atom.threads, .shared_bytes = device.info().max_shared_bytes},
      map_of(device, y, atom.n, result_span(2 * 32), warp_rows));
  CHECK(stream.download(y) == expected);
}

}  // namespace
}  // namespace tenon::testing
