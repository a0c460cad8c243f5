# nvcc runs as a plain command, so that the rest of the project never enables the CUDA language.
# -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON leaves it out where nvcc refuses the host's compiler.
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static)
  if(TENON_TESTS)
    tenon_register_test(example_cuda_interop
      COMMAND sh -c "echo 'skipped: nvcc 12 or later is not installed' && exit 77")
  endif()
  return()
endif()

set(source "${CMAKE_CURRENT_SOURCE_DIR}/cuda_interop.cu")
set(object "${CMAKE_CURRENT_BINARY_DIR}/cuda_interop.o")
set(includes "$<TARGET_PROPERTY:Tenon::kernels,INTERFACE_INCLUDE_DIRECTORIES>")
add_custom_command(
  OUTPUT "${object}"
  COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++20 -arch=sm_80 -Xcompiler=-fPIC
          "-I$<JOIN:${includes},;-I>" -MD -MF "${object}.d" -c "${source}" -o "${object}"
  DEPENDS "${source}"
  DEPFILE "${object}.d"
  COMMENT "Building cuda_interop.cu with nvcc"
  COMMAND_EXPAND_LISTS VERBATIM)

add_executable(cuda_interop "${object}")
set_target_properties(cuda_interop PROPERTIES
  LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples")
target_link_libraries(cuda_interop PRIVATE Tenon::kernels CUDA::cudart_static)
if(TENON_TESTS)
  tenon_register_test(example_cuda_interop COMMAND cuda_interop)
endif()
