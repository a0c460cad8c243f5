/// \file
/// A `tn_target` that owns its data: what `encode_target` writes, and `decode<Target>` reads.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <tenon/target.h>

#include "core/protocol/compilation.hpp"

namespace tenon::protocol {

/// When a target must bind a row: see intrinsic_list.h.
enum class Need { THREADS, WARPS, OPTIONAL };

/// A row of intrinsic_list.h.
struct IntrinsicRow {
  tn_intrinsic id;
  std::string_view name;
  Need need;
  std::string_view result;
  std::string_view parameters;  ///< As declared: `(u32 value, i32 lane)`.
};

std::span<const IntrinsicRow> intrinsic_rows();

struct Binding {
  tn_intrinsic intrinsic{};
  std::string symbol;

  bool names_llvm_intrinsic() const { return symbol.starts_with("llvm."); }
};

inline auto fields(Binding& binding) { return std::tie(binding.intrinsic, binding.symbol); }

/// The members are those of `tn_target`, with an empty string for NULL.
struct Target {
  std::string arch;

  tn_capabilities capabilities = 0;
  std::uint32_t warp_size = 0;
  std::uint32_t simd_bytes = 0;
  std::uint32_t simd_registers = 0;
  std::uint32_t max_block_threads = 0;
  std::uint32_t max_shared_bytes = 0;
  std::uint32_t max_static_shared_bytes = 0;  ///< Never 0.

  std::string triple;
  std::string cpu;
  std::string features;
  std::vector<std::string> clang_options;
  std::vector<std::string> backend_options;
  tn_execution execution = TN_EXECUTION_THREADS;
  tn_binary_format binary_format = TN_BINARY_ASSEMBLY;
  std::uint32_t global_space = 0;
  std::uint32_t shared_space = 0;
  std::uint32_t argument_space = 0;
  std::array<std::string, 3> sync_scopes;
  bool bare_atomic_updates = false;
  std::string register_remark;

  std::uint32_t calling_convention = 0;
  tn_argument_passing argument_passing = TN_ARGUMENTS_POINTER;
  std::vector<std::string> entry_attributes;
  std::vector<std::string> argument_attributes;

  std::vector<Binding> bindings;   ///< Without rows that this release does not know.
  std::vector<std::string> atoms;  ///< Each one flattened. The compiler has no use for them.
  std::vector<File> headers;
  std::string main_header;

  std::string codegen_module;
  std::string codegen_digest;  ///< Of that file's contents. Empty if it cannot be read.
  std::vector<std::string> compiler_command;
  bool keeps_line_tables = false;

  bool runs_as_loops() const { return execution == TN_EXECUTION_LOOPS; }
  /// Whether the lowering to loops defines the row, so that the target does not.
  bool lowering_supplies(const IntrinsicRow& row) const {
    return runs_as_loops() && row.need == Need::THREADS;
  }
  /// Null if the target does not bind the row.
  const Binding* find_binding(const IntrinsicRow& row) const;
};

inline auto fields(Target& target) {
  return std::tie(target.arch, target.capabilities, target.warp_size, target.simd_bytes,
                  target.simd_registers, target.max_block_threads, target.max_shared_bytes,
                  target.max_static_shared_bytes, target.triple, target.cpu, target.features,
                  target.clang_options, target.backend_options, target.execution,
                  target.binary_format, target.global_space, target.shared_space,
                  target.argument_space, target.sync_scopes, target.bare_atomic_updates,
                  target.register_remark, target.calling_convention, target.argument_passing,
                  target.entry_attributes, target.argument_attributes, target.bindings,
                  target.atoms, target.headers, target.main_header, target.codegen_module,
                  target.codegen_digest, target.compiler_command, target.keeps_line_tables);
}

/// Where the target's codegen module is, for the plugin whose file is at `plugin_path`.
std::string codegen_module_path(const Target& target, const std::string& plugin_path);

}  // namespace tenon::protocol
