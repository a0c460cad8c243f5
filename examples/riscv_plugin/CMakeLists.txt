cmake_minimum_required(VERSION 3.25)
project(tenon_riscv LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
find_package(Tenon REQUIRED)

find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED)
foreach(folder bindir includedir libdir)
  execute_process(COMMAND "${LLVM_CONFIG}" --${folder}
    OUTPUT_VARIABLE llvm_${folder} OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
find_library(LLVM_LIBRARY NAMES LLVM LLVM-22 HINTS "${llvm_libdir}" NO_DEFAULT_PATH REQUIRED)

# Only tenon-compile loads the codegen module, so no application has LLVM in it.
tenon_add_codegen_module(riscv SOURCES codegen/generate.c)
target_include_directories(tenon_riscv_codegen SYSTEM PRIVATE "${llvm_includedir}")
target_link_libraries(tenon_riscv_codegen PRIVATE "${LLVM_LIBRARY}")

# The firmware is freestanding, so it needs no C library for RISC-V.
add_custom_command(
  OUTPUT firmware.elf
  COMMAND "${llvm_bindir}/clang" --target=riscv64-unknown-elf -march=rv64gc -mno-relax -O2
          -ffreestanding -nostdlib -static -fuse-ld=lld "-I${PROJECT_SOURCE_DIR}"
          "-I$<JOIN:$<TARGET_PROPERTY:Tenon::headers,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
          "${PROJECT_SOURCE_DIR}/firmware/main.c" -o firmware.elf
  DEPENDS firmware/main.c firmware/commands.h
  COMMAND_EXPAND_LISTS VERBATIM)

tenon_add_plugin(riscv SOURCES
  driver/chip.c driver/devices.c driver/launch.c driver/loader.c driver/memory.c driver/plugin.c)
tenon_embed_sources(tenon_riscv firmware BASE "${PROJECT_BINARY_DIR}" FILES firmware.elf)
