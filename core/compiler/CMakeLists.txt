find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
foreach(library clang-cpp lldELF lldCommon)
  find_library(TENON_${library}_LIBRARY ${library} REQUIRED
    HINTS "${LLVM_LIBRARY_DIR}" NO_DEFAULT_PATH)
endforeach()
find_package(ZLIB REQUIRED)
find_library(TENON_ZSTD_LIBRARY zstd REQUIRED)

add_subdirectory(lowering)

add_executable(tenon-compile
  backend/linker.cpp backend/machine.cpp
  frontend/clang.cpp frontend/front_end.cpp frontend/invocation.cpp frontend/reflection.cpp
  transforms/atomics.cpp transforms/binding.cpp transforms/checks.cpp transforms/entry.cpp
  transforms/passes.cpp transforms/shared_memory.cpp
  compilation.cpp diagnostic.cpp kernel.cpp main.cpp product_store.cpp source_tree.cpp)
# The time goes into LLVM's code, not this, and LLVM's headers are slow to optimise.
target_compile_options(tenon-compile PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(tenon-compile SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(tenon-compile PRIVATE
  tenon_lowering tenon_protocol "${TENON_lldELF_LIBRARY}" "${TENON_lldCommon_LIBRARY}"
  "${TENON_clang-cpp_LIBRARY}" LLVM ZLIB::ZLIB "${TENON_ZSTD_LIBRARY}")

include(toolchain.cmake)
