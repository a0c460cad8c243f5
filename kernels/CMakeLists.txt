add_library(tenon_kernels SHARED
  elementwise/add.cpp
  matmul/dots.cpp
  matmul/lines.cpp
  matmul/matmul.cpp
  matmul/packed.cpp
  matmul/pipelined.cpp
  matmul/pipelined_launch.cpp
  matmul/pipelined_plan.cpp
  matmul/portable.cpp
  registry/certified_device.cpp
  registry/dtypes.cpp
  registry/layout.cpp
  registry/plan.cpp
  registry/registry.cpp
  registry/request.cpp
)
add_library(Tenon::kernels ALIAS tenon_kernels)
target_include_directories(tenon_kernels PUBLIC include)
target_link_libraries(tenon_kernels PUBLIC Tenon::runtime PRIVATE Tenon::conformance tenon_support)
# For <tenon/structured/tiling.hpp>, which planners share with their kernels.
target_include_directories(tenon_kernels PRIVATE "${PROJECT_SOURCE_DIR}/core/device")
tenon_export_only_api(tenon_kernels)

# The registry compiles as one unit. Operations and candidates do not: they reuse names freely.
get_target_property(registry_sources tenon_kernels SOURCES)
list(FILTER registry_sources INCLUDE REGEX ^registry/)
set_source_files_properties(${registry_sources} PROPERTIES UNITY_GROUP registry)
set_target_properties(tenon_kernels PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

tenon_embed_sources(tenon_kernels tenon_kernel_sources BASE . PREFIX kernels/ FILES
  elementwise/add.kernel.cpp
  elementwise/add.kernel.hpp
  matmul/dots.kernel.cpp
  matmul/dots.kernel.hpp
  matmul/packed.kernel.cpp
  matmul/packed.kernel.hpp
  matmul/packing.kernel.hpp
  matmul/pipelined.kernel.cpp
  matmul/pipelined.kernel.hpp
  matmul/portable.kernel.cpp
  matmul/portable.kernel.hpp
  matmul/repack.kernel.cpp
  matmul/repack.kernel.hpp
)

if(TENON_TESTS)
  add_subdirectory(tests)
endif()
