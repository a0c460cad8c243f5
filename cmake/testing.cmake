if(TENON_TESTS)
  enable_testing()
  find_package(doctest REQUIRED)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
endif()

# Test programs and doubles stay out of bin/ and lib/, so that no double is found by accident.
set(TENON_TEST_DIR "${PROJECT_BINARY_DIR}/tests")

# tenon_register_test(<name> [SLOW] [ENVIRONMENT <name=value>...] COMMAND <command>...)
#
# Runs a command under CTest, with a cache of the build's own. Exit status 77 is a skip, whose reason
# the command prints. SLOW tests run only in `scripts/test --all`.
function(tenon_register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SLOW" "" "ENVIRONMENT;COMMAND")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set(environment "TENON_CACHE_DIR=${TENON_TEST_DIR}/cache" "TENON_BUILD_DIR=${PROJECT_BINARY_DIR}"
                  PYTHONDONTWRITEBYTECODE=1 ${arg_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 900)
  if(arg_SLOW)
    set_tests_properties(${name} PROPERTIES LABELS slow)
  endif()
endfunction()

# tenon_add_test(<name> [SLOW] SOURCES <file>... [LIBRARIES <target>...] [ENVIRONMENT ...])
#
# A doctest program, built as the target <name>_test.
function(tenon_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SLOW" "" "SOURCES;LIBRARIES;ENVIRONMENT")
  add_executable(${name}_test ${arg_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${TENON_TEST_DIR}")
  # Optimising assertions would take longer than running them.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE tenon_testing ${arg_LIBRARIES})
  if(arg_SLOW)
    set(slow SLOW)
  endif()
  tenon_register_test(${name} ${slow} ENVIRONMENT ${arg_ENVIRONMENT} COMMAND ${name}_test)
endfunction()
