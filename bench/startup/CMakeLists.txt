target_sources(tenon-bench PRIVATE suite.cpp)

add_executable(startup_probe probe.cpp)
set_target_properties(startup_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${TENON_TEST_DIR}/bench")
target_link_libraries(startup_probe PRIVATE Tenon::runtime Tenon::conformance tenon_support)
add_dependencies(tenon-bench startup_probe)
