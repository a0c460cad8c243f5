# A file in cases/ is part of the suite by being there: a list could leave one out unnoticed.
file(GLOB case_sources CONFIGURE_DEPENDS cases/*.cpp cases/*.hpp worker/*.cpp worker/*.hpp)
file(GLOB device_sources CONFIGURE_DEPENDS cases/device/*)
file(GLOB runner_sources CONFIGURE_DEPENDS runner/*.cpp runner/*.hpp)

# Certificates name the suite by its sources, so that changing a case voids them.
set(suite_sources ${case_sources} ${device_sources} ${runner_sources})
add_custom_command(
  OUTPUT suite_id.c
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${suite_sources}" -DOUTPUT=suite_id.c
          -P "${CMAKE_CURRENT_SOURCE_DIR}/write_suite_id.cmake"
  DEPENDS ${suite_sources} write_suite_id.cmake
  COMMENT "Identifying the conformance suite"
  VERBATIM)

add_library(tenon_conformance_runner STATIC ${runner_sources} suite_id.c)
target_link_libraries(tenon_conformance_runner PUBLIC Tenon::runtime tenon_protocol tenon_support)
tenon_build_as_one(tenon_conformance_runner)

add_library(tenon_conformance_reports STATIC reports/html.cpp reports/junit.cpp reports/text.cpp)
target_link_libraries(tenon_conformance_reports PUBLIC tenon_conformance_runner)
tenon_build_as_one(tenon_conformance_reports)

add_executable(tenon-conform-worker ${case_sources})
target_link_libraries(tenon-conform-worker PRIVATE tenon_conformance_runner)
tenon_build_as_one(tenon-conform-worker)
# The host's results are the reference, so they are not fused. More optimisation would only lengthen
# the build.
target_compile_options(tenon-conform-worker PRIVATE -O1 -ffp-contract=off)
list(TRANSFORM device_sources REPLACE ".*/" "")
tenon_embed_sources(tenon-conform-worker tenon_conformance_sources
  BASE cases/device FILES ${device_sources})

add_library(tenon_conformance SHARED gate.cpp)
add_library(Tenon::conformance ALIAS tenon_conformance)
target_include_directories(tenon_conformance PUBLIC include)
target_link_libraries(tenon_conformance PUBLIC Tenon::runtime PRIVATE tenon_conformance_runner)
tenon_export_only_api(tenon_conformance)
add_dependencies(tenon_conformance tenon-conform-worker)

if(TENON_TESTS)
  add_subdirectory(tests)
endif()
