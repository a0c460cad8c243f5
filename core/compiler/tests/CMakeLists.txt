tenon_add_test(compiler
  SOURCES codegen_module_test.cpp diagnostics_test.cpp embed_test.cpp helpers_test.cpp
          reflection_test.cpp sources_test.cpp targets_test.cpp
  LIBRARIES tenon_protocol)
tenon_add_kernels(compiler_test EmbeddedKernels
  SOURCE embedded.kernel.cpp
  KERNELS "axpy=axpy<float>" "half_axpy=axpy<tenon::f16>" evaluate
  TARGETS cpu:native
  DEFINITIONS OFFSET=100
  HOST_HEADERS line.kernel.hpp)
tenon_embed_sources(compiler_test compiler_test_sources BASE . FILES helpers.kernel.cpp)
tenon_build_as_one(compiler_test)
tenon_add_codegen_module(double FOLDER "${TENON_TEST_DIR}/codegen" SOURCES codegen_double.c)
add_dependencies(compiler_test tenon_double_codegen)

# The oldest x86-64 has an instruction for none of the helpers.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  tenon_register_test(compiler_helpers
    ENVIRONMENT TENON_CPU_ARCH=x86-64 COMMAND compiler_test --test-suite=helpers)
endif()
