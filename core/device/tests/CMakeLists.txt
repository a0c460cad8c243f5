foreach(name codegen conversion math misuse simd threads wide_integer)
  tenon_register_test(device_${name}
    COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py")
endforeach()

tenon_add_test(device_structured SOURCES structured_test.cpp LIBRARIES Tenon::runtime)
target_include_directories(device_structured_test PRIVATE ..)
tenon_embed_sources(device_structured_test structured_test_sources
  BASE . FILES structured.kernel.cpp)

# A warp's size is a constant, so each takes a program of its own.
foreach(size 4 8 16 32 64)
  tenon_add_test(fake_warps_${size} SOURCES fake_warps.cpp fake_warps_test.cpp)
  target_include_directories(fake_warps_${size}_test SYSTEM PRIVATE ..)
  target_compile_options(fake_warps_${size}_test PRIVATE -Wno-unknown-pragmas)
  target_compile_definitions(fake_warps_${size}_test PRIVATE
    TN_TARGET_WARP_SIZE=${size} TN_TARGET_SIMD_BYTES=0 TN_TARGET_SIMD_REGISTERS=0
    TN_TARGET_MAX_BLOCK_THREADS=192 TN_TARGET_MAX_SHARED_BYTES=16384 TN_TARGET_RUNS_AS_LOOPS=0
    TN_TARGET_CAPABILITIES=0 TN_TARGET_INTRINSICS=1,2,3,7,9,10,11)
endforeach()

add_library(device_test_sources OBJECT)
target_link_libraries(device_test_sources PRIVATE Tenon::headers)
tenon_embed_sources(device_test_sources device_test_sources BASE . FILES
  algorithms.kernel.cpp algorithms.kernel.hpp layout.kernel.cpp print.kernel.cpp
  print_formats.kernel.hpp tensor.kernel.cpp)
tenon_add_test(device_print SOURCES print_test.cpp LIBRARIES Tenon::runtime device_test_sources)
tenon_add_test(device_tensor
  SOURCES algorithms_test.cpp layout_test.cpp tensor_misuse_test.cpp tensor_test.cpp
  LIBRARIES Tenon::runtime device_test_sources)
tenon_register_test(device_tensor_huge SLOW
  COMMAND device_tensor_test --no-skip "--test-case=more than 2^31 elements")
