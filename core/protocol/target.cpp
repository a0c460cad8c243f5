#include "core/protocol/target.hpp"

#include <algorithm>
#include <bit>

#include "core/protocol/archive.hpp"
#include "core/support/digest.hpp"
#include "core/support/files.hpp"
#include "core/support/sized_struct.hpp"
#include "core/support/text.hpp"

namespace tenon::protocol {
namespace {

#define TN_DEFINE_ROW(enumerator, name, id, need, result, parameters, meaning) \
  IntrinsicRow{TN_INTRINSIC_##enumerator, #name, Need::need, #result, #parameters},
constexpr std::array rows{TN_INTRINSICS(TN_DEFINE_ROW)};
#undef TN_DEFINE_ROW

void require(bool holds, std::string_view field, std::string_view rule) {
  if (!holds) fail(TN_ERROR_INVALID_ARGUMENT, "the target's `{}` {}", field, rule);
}

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

bool has_header(const Target& target, const std::string& name) {
  return std::ranges::find(target.headers, name, &File::name) != target.headers.end();
}

void check_scalars(const tn_target& target) {
  require(!text_of(target.arch).empty(), "arch", "is missing");
  require(target.pointer_bits == 64, "pointer_bits", "must be 64");
  require(std::has_single_bit(target.warp_size) && target.warp_size <= 64, "warp_size",
          "must be a power of two from 1 to 64");
  require(target.simd_bytes == 0 || std::has_single_bit(target.simd_bytes), "simd_bytes",
          "must be 0 or a power of two");
  require(target.max_block_threads > 0, "max_block_threads", "is 0");
  require(target.max_shared_bytes > 0, "max_shared_bytes", "is 0");
  require(target.max_static_shared_bytes <= target.max_shared_bytes, "max_static_shared_bytes",
          "is more than its `max_shared_bytes`");
  require(!text_of(target.triple).empty(), "triple", "is missing");
  require(target.execution >= 0 && target.execution <= TN_EXECUTION_LOOPS, "execution",
          "is no tn_execution");
  require(target.binary_format >= 0 && target.binary_format <= TN_BINARY_SHARED_LIBRARY,
          "binary_format", "is no tn_binary_format");
  require(target.argument_passing >= 0 && target.argument_passing <= TN_ARGUMENTS_BYREF,
          "argument_passing", "is no tn_argument_passing");
  if (target.execution == TN_EXECUTION_LOOPS) {
    require(to_strings(target.compiler_command).empty(), "compiler_command",
            "needs TN_EXECUTION_THREADS: only tenon-compile turns blocks into loops");
    require(target.warp_size == 1, "warp_size", "must be 1 with TN_EXECUTION_LOOPS");
    require(target.argument_passing == TN_ARGUMENTS_POINTER, "argument_passing",
            "must be TN_ARGUMENTS_POINTER with TN_EXECUTION_LOOPS");
  }
}

void copy_headers(const tn_target& from, Target& to) {
  require(from.headers.files != nullptr || from.headers.count == 0, "headers", "is NULL");
  for (const tn_source_file& file : std::span{from.headers.files, from.headers.count}) {
    require(file.name != nullptr && (file.text != nullptr || file.length == 0), "headers",
            "has a file with no name or no text");
    to.headers.push_back({file.name, {file.text, file.text + file.length}});
  }
  to.main_header = text_of(from.main_header);
  require(to.main_header.empty() || has_header(to, to.main_header), "main_header",
          "is not among its `headers`");
}

void copy_bindings(const tn_target& from, Target& to) {
  require(from.intrinsics != nullptr || from.intrinsic_count == 0, "intrinsics", "is NULL");
  const std::span given{from.intrinsics, from.intrinsic_count};
  for (const IntrinsicRow& row : rows) {
    if (to.lowering_supplies(row)) continue;
    const auto count = std::ranges::count(given, row.id, &tn_intrinsic_row::intrinsic);
    const bool required =
        row.need == Need::THREADS || (row.need == Need::WARPS && to.warp_size > 1);
    require(count > 0 || !required, "intrinsics", format("lack the required row {}", row.name));
    require(count <= 1, "intrinsics", format("bind {} more than once", row.name));
    if (count == 0) continue;

    const char* symbol = std::ranges::find(given, row.id, &tn_intrinsic_row::intrinsic)->symbol;
    const Binding& binding = to.bindings.emplace_back(Binding{row.id, text_of(symbol)});
    require(!binding.symbol.empty(), "intrinsics", format("give {} no symbol", row.name));
  }
}

/// Also writes the header through which <tenon/structured.hpp> includes their types.
void copy_atoms(const tn_target& from, Target& to) {
  require(from.atoms != nullptr || from.atom_count == 0, "atoms", "is NULL");
  std::string includes;
  for (const tn_atom* given : std::span{from.atoms, from.atom_count}) {
    require(given != nullptr, "atoms", "has a NULL entry");
    const tn_atom atom = read_sized(*given);
    require(atom.name != nullptr && atom.type != nullptr, "atoms", "has one with no name or type");
    require(has_header(to, text_of(atom.header)), "headers",
            format("lack the header of the atom {}", atom.name));
    const std::string include = format("#include <{}>\n", atom.header);
    if (includes.find(include) == std::string::npos) includes += include;
    Writer writer;
    writer.write(std::array{text_of(atom.name), text_of(atom.header), text_of(atom.type),
                            text_of(atom.c_layout)});
    writer.write(std::array<std::int64_t, 13>{
        atom.kind, atom.threads, atom.asynchronous, atom.alignment, atom.swizzles, atom.m, atom.n,
        atom.k, atom.a_type, atom.b_type, atom.c_type, atom.a_place, atom.b_place});
    to.atoms.push_back(std::move(writer.bytes));
  }
  if (!includes.empty()) to.headers.push_back({"tenon/target_atoms.hpp", includes});
}

}  // namespace

std::span<const IntrinsicRow> intrinsic_rows() { return rows; }

const Binding* Target::find_binding(const IntrinsicRow& row) const {
  const auto found = std::ranges::find(bindings, row.id, &Binding::intrinsic);
  return found != bindings.end() ? &*found : nullptr;
}

std::string codegen_module_path(const Target& target, const std::string& plugin_path) {
  return format("{}/{}", parent_folder(absolute_path(plugin_path)), target.codegen_module);
}

std::string encode_target(const tn_target& target, const std::string& plugin_path) {
  require(target.size > sizeof target.size, "size", "is not set");
  const tn_target from = read_sized(target);
  check_scalars(from);
  Target to{
      .arch = from.arch,
      .capabilities = from.capabilities,
      .warp_size = from.warp_size,
      .simd_bytes = from.simd_bytes,
      .simd_registers = from.simd_registers,
      .max_block_threads = from.max_block_threads,
      .max_shared_bytes = from.max_shared_bytes,
      .max_static_shared_bytes =
          from.max_static_shared_bytes != 0 ? from.max_static_shared_bytes : from.max_shared_bytes,
      .triple = from.triple,
      .cpu = text_of(from.cpu),
      .features = text_of(from.features),
      .clang_options = to_strings(from.clang_options),
      .backend_options = to_strings(from.backend_options),
      .execution = from.execution,
      .binary_format = from.binary_format,
      .global_space = from.global_space,
      .shared_space = from.shared_space,
      .argument_space = from.argument_space,
      .sync_scopes = {text_of(from.sync_scopes[0]), text_of(from.sync_scopes[1]),
                      text_of(from.sync_scopes[2])},
      .bare_atomic_updates = from.bare_atomic_updates != 0,
      .register_remark = text_of(from.register_remark),
      .calling_convention = from.calling_convention,
      .argument_passing = from.argument_passing,
      .entry_attributes = to_strings(from.entry_attributes),
      .argument_attributes = to_strings(from.argument_attributes),
      .codegen_module = text_of(from.codegen_module),
      .compiler_command = to_strings(from.compiler_command),
      .keeps_line_tables = from.keeps_line_tables != 0,
  };
  if (!to.codegen_module.empty()) {
    require(to.compiler_command.empty(), "compiler_command", "excludes a `codegen_module`");
    require(!to.codegen_module.starts_with('/'), "codegen_module",
            "must be relative to the plugin's folder");
    // An application that runs only packages may ship without the module.
    const auto contents = try_read_file(codegen_module_path(to, plugin_path));
    if (contents) to.codegen_digest = digest(*contents);
  }
  copy_headers(from, to);
  copy_bindings(from, to);
  copy_atoms(from, to);
  return encode(to);
}

}  // namespace tenon::protocol
