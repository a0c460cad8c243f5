target_sources(tenon-bench PRIVATE cublas_lt.cpp openblas.cpp suite.cpp workload.cpp)
target_link_libraries(tenon-bench PRIVATE Tenon::kernels)
