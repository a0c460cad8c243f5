find_package(nlohmann_json REQUIRED)

add_library(tenon_bench_harness STATIC harness/bench.cpp harness/report.cpp harness/timing.cpp)
target_link_libraries(tenon_bench_harness
  PUBLIC Tenon::runtime tenon_support PRIVATE nlohmann_json::nlohmann_json)
# Optimising the JSON library would take longer than the rest of the harness.
set_source_files_properties(harness/report.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(tenon-bench main.cpp)
target_link_libraries(tenon-bench PRIVATE tenon_bench_harness)

# Each suite adds its sources to tenon-bench.
