/// \file
/// Codegen modules, through a double that links no LLVM.

#include "core/compiler/tests/made_up_target.hpp"

namespace tenon {
namespace {

struct TargetWithModule : MadeUpTarget {
  const std::string storing_kernel =
      "TN_KERNEL void k(i32* p) { for (i32 i = 0; i < 2; ++i) p[i] = 1234 + i; }";

  TargetWithModule() {
    description.codegen_module = "double_codegen.so";
    description.binary_format = TN_BINARY_OBJECT;
  }

  protocol::Response with_double(const std::string& words, tn_emit emit = TN_EMIT_BINARY) const {
    const testing::ScopedEnvironment orders{"CODEGEN_DOUBLE", words};
    return respond(storing_kernel, emit);
  }

  std::string code(const std::string& words, tn_emit emit = TN_EMIT_BINARY) const {
    const protocol::Response response = with_double(words, emit);
    REQUIRE_MESSAGE(response.status == TN_OK, response.diagnostics);
    return response.kernels.front().code;
  }

  std::string error(const std::string& words) const {
    const protocol::Response response = with_double(words);
    CHECK(response.status != TN_OK);
    return response.diagnostics;
  }
};

TEST_CASE_FIXTURE(TargetWithModule, "a codegen module's IR goes on, from the stage that it names") {
  CHECK_HOLDS(code("text edits", TN_EMIT_OPTIMIZED_LLVM), "4322");
  const std::string late = code("text edits after", TN_EMIT_OPTIMIZED_LLVM);
  CHECK_HOLDS(late, "4321");
  CHECK_HOLDS(late, "1235");
  CHECK(code("passes").starts_with("\177ELF"));
}

TEST_CASE_FIXTURE(TargetWithModule, "a codegen module can replace a back end that LLVM lacks") {
  description = {.size = sizeof(tn_target),
                 .arch = "no_back_end",
                 .pointer_bits = 64,
                 .warp_size = 1,
                 .max_block_threads = 128,
                 .max_shared_bytes = 16384,
                 .triple = "spir64",
                 .execution = TN_EXECUTION_LOOPS,
                 .binary_format = TN_BINARY_OBJECT,
                 .codegen_module = description.codegen_module};
  const protocol::Response response = with_double("code after counts logs");
  REQUIRE_MESSAGE(response.status == TN_OK, response.diagnostics);
  CHECK(response.kernels.front().code.starts_with("BC"));
  CHECK(response.kernels.front().registers == 77);
  CHECK(response.diagnostics == "a word from the double\n");
  CHECK(code("code after", TN_EMIT_ASSEMBLY) == "k_entry");
  CHECK_HOLDS(error("after"), "no back end for spir64");
}

TEST_CASE_FIXTURE(TargetWithModule, "a target can keep line tables") {
  CHECK(code("text code").find("DILocation") == std::string::npos);
  description.keeps_line_tables = 1;
  CHECK_HOLDS(code("text code"), "DILocation");
}

TEST_CASE_FIXTURE(TargetWithModule, "a codegen module's faults and refusals are explained") {
  CHECK_HOLDS(error("text refuses"), "k.cpp:1:3: error: use fewer stores");
  CHECK_HOLDS(error("logs fails"), "double_codegen.so failed on `k`\na word from the double");
  CHECK_HOLDS(error("old-llvm"), "double_codegen.so was built for LLVM 15");
  CHECK_HOLDS(error("later-version"), "double_codegen.so was built for version 2");
  CHECK_HOLDS(error("babbles"), "does not parse");
  CHECK_HOLDS(error("mute"), "wrote nothing");
  description.codegen_module = "absent.so";
  CHECK_HOLDS(error("passes"), "absent.so is missing");
}

TEST_CASE_FIXTURE(TargetWithModule, "a codegen module's contents count, and its folder does not") {
  const TemporaryFolder one;
  const TemporaryFolder other;
  const auto encode_with = [&](const TemporaryFolder& folder, std::string_view contents) {
    write_file(folder / description.codegen_module, contents);
    return protocol::encode_target(description, folder / "libtenon_made_up.so");
  };
  CHECK((encode_with(one, "first") == encode_with(other, "first")));
  CHECK((encode_with(one, "first") != encode_with(one, "second")));
  plugin_path = one / "libtenon_made_up.so";
  CHECK_HOLDS(error("passes"), "cannot be loaded");
}

}  // namespace
}  // namespace tenon
