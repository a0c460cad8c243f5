# With its folder on LD_LIBRARY_PATH, amd:0 to amd:4 pose as the five chips.
add_library(amd_runtime_double SHARED
  runtime_double/code_object.cpp runtime_double/devices.cpp runtime_double/exports.cpp
  runtime_double/kernels.cpp runtime_double/memory.cpp runtime_double/streams.cpp)
target_include_directories(amd_runtime_double PRIVATE ..)
target_link_libraries(amd_runtime_double PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(amd_runtime_double PRIVATE -O0)
tenon_build_as_one(amd_runtime_double)
set_target_properties(amd_runtime_double PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.7
  LIBRARY_OUTPUT_DIRECTORY "${TENON_TEST_DIR}/amd_runtime_double")

tenon_add_test(amd LIBRARIES Tenon::runtime
  SOURCES devices_test.cpp launch_test.cpp memory_test.cpp targets_test.cpp)
tenon_build_as_one(amd_test)
target_include_directories(amd_test PRIVATE ..)
tenon_embed_sources(amd_test amd_test_kernels BASE . FILES amd.kernel.cpp)
add_dependencies(amd_test amd_runtime_double tenon_amd)

tenon_register_test(amd_no_device COMMAND Python3::Interpreter
  "${CMAKE_CURRENT_SOURCE_DIR}/no_device_test.py" "${PROJECT_SOURCE_DIR}/.tools/hip")

set(ordinal 0)
foreach(chip gfx90a gfx942 gfx950 gfx1100 gfx1201)
  set(posing "LD_LIBRARY_PATH=${TENON_TEST_DIR}/amd_runtime_double" TENON_DEVICE=amd:${ordinal})
  tenon_register_test(amd_suite_${chip} SLOW ENVIRONMENT ${posing}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/suite_test.py" ${chip})
  tenon_register_test(amd_samples_${chip} SLOW ENVIRONMENT ${posing} TENON_GATE=off
    COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/kernels/tests/samples.py")
  tenon_register_test(amd_disassembly_${chip}
    ENVIRONMENT ${posing} TENON_GATE=off "PYTHONPATH=${PROJECT_SOURCE_DIR}/kernels/tests"
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/disassembly_test.py" ${chip})
  math(EXPR ordinal "${ordinal} + 1")
endforeach()

tenon_register_test(amd_transposed_read
  ENVIRONMENT TENON_DEVICE=check:warp64 "PYTHONPATH=${PROJECT_SOURCE_DIR}/core/device/tests"
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/transposed_read_test.py")

find_path(TENON_HIP_INCLUDE_DIR hip/hip_deprecated.h NO_DEFAULT_PATH
  PATHS "$ENV{ROCM_PATH}/include" /opt/rocm/include
        "${PROJECT_SOURCE_DIR}/.tools/triton/triton/backends/amd/include")
if(TENON_HIP_INCLUDE_DIR)
  tenon_add_test(amd_declarations SOURCES declarations_test.cpp)
  target_include_directories(amd_declarations_test PRIVATE ..)
  target_include_directories(amd_declarations_test SYSTEM PRIVATE "${TENON_HIP_INCLUDE_DIR}")
  target_compile_definitions(amd_declarations_test PRIVATE
    __HIP_PLATFORM_AMD__ __HIP_DISABLE_CPP_FUNCTIONS__)
else()
  tenon_register_test(amd_declarations
    COMMAND sh -c "echo 'skipped: the headers of ROCm 6 or later are not installed' && exit 77")
endif()
