/// \file
/// A target that no plugin offers, and the way to tenon-compile without the runtime.
#pragma once

#include "core/platform/process.hpp"
#include "core/protocol/archive.hpp"
#include "core/protocol/target.hpp"
#include "core/support/files.hpp"
#include "core/testing/testing.hpp"

namespace tenon {

struct MadeUpTarget {
  static constexpr std::string_view header_text = R"(namespace made_up {
    inline void barrier() { __builtin_amdgcn_s_barrier(); }
    inline tenon::u32 shuffle(tenon::u32 value, int lane) {
      return __builtin_amdgcn_ds_bpermute(4 * lane, value);
    }
  })";
  static constexpr tn_source_file header{"made_up.hpp", header_text.data(), header_text.size()};
  static constexpr const char* attributes[]{"amdgpu-flat-work-group-size=1,{threads}",
                                            "amdgpu-waves-per-eu={blocks}", nullptr};

  std::vector<tn_intrinsic_row> rows{{TN_INTRINSIC_THREAD_IDX_X, "llvm.amdgcn.workitem.id.x"},
                                     {TN_INTRINSIC_THREAD_IDX_Y, "llvm.amdgcn.workitem.id.y"},
                                     {TN_INTRINSIC_THREAD_IDX_Z, "llvm.amdgcn.workitem.id.z"},
                                     {TN_INTRINSIC_BLOCK_IDX_X, "llvm.amdgcn.workgroup.id.x"},
                                     {TN_INTRINSIC_BLOCK_IDX_Y, "llvm.amdgcn.workgroup.id.y"},
                                     {TN_INTRINSIC_BLOCK_IDX_Z, "llvm.amdgcn.workgroup.id.z"},
                                     {TN_INTRINSIC_BARRIER, "made_up::barrier"},
                                     {TN_INTRINSIC_TRAP, "llvm.trap"},
                                     {TN_INTRINSIC_SHUFFLE, "made_up::shuffle"},
                                     {TN_INTRINSIC_WARP_BARRIER, "llvm.amdgcn.wave.barrier"},
                                     {TN_INTRINSIC_BALLOT, "llvm.amdgcn.ballot.i64"}};
  tn_target description{.size = sizeof(tn_target),
                        .arch = "made_up",
                        .pointer_bits = 64,
                        .warp_size = 64,
                        .max_block_threads = 1024,
                        .max_shared_bytes = 65536,
                        .max_static_shared_bytes = 16384,
                        .triple = "amdgcn-amd-amdhsa",
                        .cpu = "gfx942",
                        .binary_format = TN_BINARY_SHARED_LIBRARY,
                        .global_space = 1,
                        .shared_space = 3,
                        .argument_space = 4,
                        .sync_scopes = {"workgroup", "agent", nullptr},
                        .register_remark = "kernel-resource-usage:NumVGPR",
                        .calling_convention = 91,
                        .argument_passing = TN_ARGUMENTS_BYREF,
                        .entry_attributes = attributes,
                        .intrinsics = rows.data(),
                        .intrinsic_count = rows.size(),
                        .headers = {&header, 1},
                        .main_header = header.name};
  std::string cache_folder = shared_cache().path();
  std::string plugin_path = testing::build_path("tests/codegen/libtenon_made_up.so");

  static const TemporaryFolder& shared_cache() {
    static const TemporaryFolder folder;
    return folder;
  }

  protocol::Response respond(const std::string& text, tn_emit emit = TN_EMIT_BINARY,
                             std::vector<std::string> kernels = {"k"}) const {
    const protocol::Request request{.target = protocol::encode_target(description, plugin_path),
                                    .source = {.main = {"k.cpp", "using namespace tenon;" + text}},
                                    .kernels = std::move(kernels),
                                    .emit = emit,
                                    .resource_folder = testing::build_path("share/tenon"),
                                    .cache_folder = cache_folder,
                                    .plugin_path = plugin_path};
    const platform::Outcome outcome =
        platform::run({{testing::build_path("bin/tenon-compile")}, {}, protocol::encode(request)});
    REQUIRE_MESSAGE(outcome.exit.succeeded(), outcome.errors);
    return protocol::decode<protocol::Response>(outcome.output);
  }

  protocol::CompiledKernel kernel(const std::string& text, tn_emit emit = TN_EMIT_BINARY) const {
    const protocol::Response response = respond(text, emit);
    REQUIRE_MESSAGE(response.status == TN_OK, response.diagnostics);
    return response.kernels.front();
  }
};

inline doctest::String as_doctest(const std::string& text) { return text.c_str(); }

#define CHECK_HOLDS(text, part) CHECK(as_doctest(text) == doctest::Contains(part))

}  // namespace tenon
