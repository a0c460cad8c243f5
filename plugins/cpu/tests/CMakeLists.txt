tenon_add_test(cpu_driver
  SOURCES linux_files_test.cpp target_test.cpp thread_pool_test.cpp work_queue_test.cpp
  LIBRARIES tenon_cpu_driver)

# The check plugin's tests use it too.
add_library(cpu_random_trials STATIC random_program.cpp random_trials.cpp)
tenon_build_as_one(cpu_random_trials)
target_link_libraries(cpu_random_trials PUBLIC Tenon::runtime tenon_support)

tenon_add_test(cpu_device
  SOURCES block_loops_test.cpp device_test.cpp lockstep_test.cpp random_barriers_test.cpp
  LIBRARIES cpu_random_trials)
tenon_embed_sources(cpu_device_test cpu_test_kernels BASE . FILES
  block_loops.kernel.cpp
  device.kernel.cpp
  lockstep.kernel.cpp)
# More threads than most test machines have cores, so that blocks really overlap.
set_property(TEST cpu_device APPEND PROPERTY ENVIRONMENT TENON_CPU_THREADS=4)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Lanes take other ways to memory where vectors have no masks.
  tenon_register_test(cpu_without_masks SLOW ENVIRONMENT TENON_CPU_ARCH=x86-64
    COMMAND cpu_device_test "--test-case=*nested loops agree*,*lanes*,*its level*")
endif()

tenon_register_test(cpu_macos COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/macos_test.py")
