// A test double of a chip that only its vendor's fork of Clang compiles for. The host's Clang plays
// the fork, with a macro for its builtin. Threads run in turn on the host, so a barrier traps.
// With the plugin template's other files, it makes a plugin.
#include <stdlib.h>

#include "../plugin_template/driver.h"

static const char header[] =
    "#ifdef TN_EXTERNAL_COMPILER\n"
    "extern \"C\" { unsigned fork_registers[2]; }\n"
    "inline int fork_thread() { return __builtin_fork_register(0); }\n"
    "inline int fork_block() { return __builtin_fork_register(1); }\n"
    "#else\n"
    "int fork_thread();\n"
    "int fork_block();\n"
    "#endif\n"
    "inline int fork_zero() { return 0; }\n";
static const tn_source_file headers[] = {{"fork.hpp", header, sizeof header - 1}};

static const tn_intrinsic_row rows[] = {
    {TN_INTRINSIC_THREAD_IDX_X, "fork_thread"}, {TN_INTRINSIC_BLOCK_IDX_X, "fork_block"},
    {TN_INTRINSIC_THREAD_IDX_Y, "fork_zero"},   {TN_INTRINSIC_BLOCK_IDX_Y, "fork_zero"},
    {TN_INTRINSIC_THREAD_IDX_Z, "fork_zero"},   {TN_INTRINSIC_BLOCK_IDX_Z, "fork_zero"},
    {TN_INTRINSIC_BARRIER, "llvm.trap"},        {TN_INTRINSIC_TRAP, "llvm.trap"},
};

static const char* command[] = {FORKED_CLANG,
                                "-D__builtin_fork_register(i)=fork_registers[i]",
                                "-std=c++20",
                                "-O1",
                                "-fPIC",
                                "-shared",
                                "-nostdinc",
                                "-nostdlib",
                                "-Wl,--require-defined={entry}",
                                "{source}",
                                "-o{output}",
                                NULL};

const tn_target target = {
    .size = sizeof target,
    .arch = "fork",
    .pointer_bits = 64,
    .warp_size = 1,
    .max_block_threads = 192,
    .max_shared_bytes = 16 << 10,
    .triple = "riscv64-unknown-elf",  // Any triple with the chip's layout of types will do.
    .intrinsics = rows,
    .intrinsic_count = sizeof rows / sizeof *rows,
    .headers = {headers, 1},
    .main_header = "fork.hpp",
    .compiler_command = command,
};

static tn_status describe_fork(const char* arch, const tn_target** described) {
  const char* other = getenv("FORKED_CLANG");
  if (other) command[0] = other;
  *described = &target;
  return TN_OK;
}

const tn_intrinsics_table intrinsics_table = {sizeof intrinsics_table, describe_fork};

struct tn_plugin_kernel_s {
  tn_library library;
  void (*entry)(const void* arguments);
  unsigned* registers;
};

tn_status load_kernel(tn_plugin_device device, const tn_binary* binary,
                      tn_kernel_resources* resources, tn_plugin_kernel* kernel) {
  tn_library library;
  const tn_status status = host->open_library_image(binary->bytes, binary->count, &library);
  if (status != TN_OK) return status;
  *kernel = malloc(sizeof **kernel);
  **kernel = (struct tn_plugin_kernel_s){library, host->find_symbol(library, binary->entry),
                                         host->find_symbol(library, "fork_registers")};
  return TN_OK;
}

void unload_kernel(tn_plugin_kernel kernel) {
  host->close_library(kernel->library);
  free(kernel);
}

tn_status launch(tn_plugin_stream stream, tn_plugin_kernel kernel, const tn_launch_shape* shape,
                 const void* arguments) {
  unsigned* registers = kernel->registers;
  for (registers[1] = 0; registers[1] < shape->grid.x; ++registers[1]) {
    for (registers[0] = 0; registers[0] < shape->block.x; ++registers[0]) kernel->entry(arguments);
  }
  return TN_OK;
}
