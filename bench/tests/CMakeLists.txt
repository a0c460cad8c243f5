tenon_add_test(bench LIBRARIES tenon_bench_harness
  SOURCES allocations_test.cpp harness_test.cpp ../launch/allocations.cpp)

tenon_register_test(launch_allocations_nvidia
  ENVIRONMENT TENON_DEVICE=nvidia
              "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:tenon_idle_driver>:$ENV{LD_LIBRARY_PATH}"
  COMMAND bench_test --source-file=*allocations_test.cpp)

tenon_register_test(bench_command
  COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/command_test.py")
