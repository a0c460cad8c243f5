target_sources(tenon-bench PRIVATE bandwidth.cpp suite.cpp zero_cost.cpp)

add_library(device_bench_sources OBJECT)
target_link_libraries(device_bench_sources PRIVATE Tenon::headers)
tenon_embed_sources(device_bench_sources device_bench_sources BASE ${PROJECT_SOURCE_DIR} FILES
  bench/device/bandwidth.kernel.cpp
  bench/device/indexed_matmul.kernel.cpp
  bench/device/sample.kernel.hpp
  examples/tiled_matmul/matmul.kernel.cpp)
target_link_libraries(tenon-bench PRIVATE device_bench_sources)
