target_sources(tenon-bench PRIVATE allocations.cpp raw_cuda.cpp suite.cpp)
