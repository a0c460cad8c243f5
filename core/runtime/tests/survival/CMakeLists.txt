add_executable(survival_test failures_test.cpp heap.cpp rig.cpp scenes.cpp threads_test.cpp)
# Plugins must find its `operator new` and its `Watch`.
set_target_properties(survival_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${TENON_TEST_DIR}" ENABLE_EXPORTS ON)
target_compile_options(survival_test PRIVATE -O0)
target_link_libraries(survival_test PRIVATE tenon_testing Tenon::runtime)
tenon_build_as_one(survival_test)
add_dependencies(survival_test tenon_bare)
tenon_register_test(survival_failures COMMAND survival_test "--test-case=failures:*,start:*")
tenon_register_test(survival_threads COMMAND survival_test "--test-case=threads:*")

if(TENON_SANITIZE)
  target_link_options(survival_test PRIVATE -fno-sanitize-link-c++-runtime)
  return()
endif()

check_linker_flag(CXX -fsanitize=thread TENON_HAVE_SANITIZERS)
if(NOT TENON_HAVE_SANITIZERS OR NOT LINUX OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  tenon_register_test(survival_sanitized SLOW COMMAND sh -c
    "echo 'skipped: the sanitized tests need Linux, and Clang with compiler-rt' && exit 77")
  return()
endif()

# A small installation with its own runtime, cpu plugin, double and test, and the build's compiler.
function(add_sanitized_test name sanitizers cases)
  set(prefix "${TENON_TEST_DIR}/${name}_sanitizer")
  set(doubles "${prefix}/tests/runtime_plugins")
  file(MAKE_DIRECTORY "${doubles}")
  foreach(folder bin share)
    file(CREATE_LINK "../../${folder}" "${prefix}/${folder}" SYMBOLIC)
  endforeach()

  set(program survival_${name})
  tenon_add_sanitized_copy(${program} ${sanitizers} "${prefix}/tests" survival_test)
  tenon_add_sanitized_copy(${program}_runtime ${sanitizers} "${prefix}/lib" tenon)
  tenon_add_sanitized_copy(${program}_cpu ${sanitizers} "${prefix}/lib/tenon/plugins"
    tenon_cpu tenon_cpu_driver)
  tenon_add_sanitized_copy(${program}_double ${sanitizers} "${prefix}/tests" tenon_bare)
  foreach(copy watched watched_bare)
    add_custom_command(TARGET ${program}_double POST_BUILD COMMAND "${CMAKE_COMMAND}" -E copy
      $<TARGET_FILE:${program}_double> "${doubles}/libtenon_${copy}.so")
  endforeach()
  # The test has an `operator new` of its own.
  target_link_options(${program} PRIVATE -fno-sanitize-link-c++-runtime)
  add_dependencies(${program} ${program}_runtime ${program}_cpu ${program}_double)

  tenon_register_test(survival_${name}_sanitizer SLOW COMMAND ${program} "--test-case=${cases}")
  set_tests_properties(survival_${name}_sanitizer PROPERTIES FIXTURES_REQUIRED sanitized)
endfunction()

add_sanitized_test(address address,undefined "threads:*,failures: each*")
add_sanitized_test(thread thread "threads:*")
tenon_register_test(survival_sanitized_build SLOW COMMAND "${CMAKE_COMMAND}"
  --build "${PROJECT_BINARY_DIR}" --parallel 1 --target survival_address survival_thread)
set_tests_properties(survival_sanitized_build PROPERTIES FIXTURES_SETUP sanitized)
