# What the step that compiles for `targets` waits for.
function(_tenon_compile_dependencies result targets)
  set(dependencies tenon-embed "$<TARGET_NAME_IF_EXISTS:tenon_toolchain>"
                   "${TENON_RESOURCE_DIR}/compiler-id")
  foreach(target IN LISTS targets)
    string(REGEX REPLACE ":.*" "" plugin "${target}")
    list(APPEND dependencies "$<TARGET_NAME_IF_EXISTS:tenon_${plugin}>")
  endforeach()
  set(${result} "${dependencies}" PARENT_SCOPE)
endfunction()

# tenon_add_kernels(<target> <Class> SOURCE <file> KERNELS [<member>=]<kernel>...
#                   TARGETS <plugin:arch>... [INCLUDE_DIRECTORIES <folder>...]
#                   [DEFINITIONS <name>[=<value>]...] [HOST_HEADERS <file>...])
#
# Compiles kernels with the build, and embeds them in <target> as a package. "<Class>.hpp" declares
# `struct <Class>`, which is made from a tenon::Device and has a tenon::TypedKernel for each kernel.
# HOST_HEADERS declare the structs that the kernels take. Paths are relative to the current source
# folder.
function(tenon_add_kernels target class)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "SOURCE"
    "KERNELS;TARGETS;INCLUDE_DIRECTORIES;DEFINITIONS;HOST_HEADERS")
  if(NOT arg_SOURCE OR NOT arg_KERNELS OR NOT arg_TARGETS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tenon_add_kernels(${target} ${class}) needs SOURCE, KERNELS and TARGETS")
  endif()
  foreach(paths arg_SOURCE arg_INCLUDE_DIRECTORIES arg_HOST_HEADERS)
    set(absolute "")
    foreach(path IN LISTS ${paths})
      cmake_path(ABSOLUTE_PATH path NORMALIZE)
      list(APPEND absolute "${path}")
    endforeach()
    set(${paths} "${absolute}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels")
  set(output "${folder}/${class}")
  file(MAKE_DIRECTORY "${folder}")
  _tenon_compile_dependencies(dependencies "${arg_TARGETS}")
  add_custom_command(
    OUTPUT "${output}.cpp"
    BYPRODUCTS "${output}.hpp"
    COMMAND "${CMAKE_COMMAND}" -E env "TENON_CACHE_DIR=${CMAKE_BINARY_DIR}/kernel_cache"
            $<TARGET_FILE:tenon-embed> --output "${output}" --source "${arg_SOURCE}"
            --kernels ${arg_KERNELS} --targets ${arg_TARGETS} --include ${arg_INCLUDE_DIRECTORIES}
            --define ${arg_DEFINITIONS} --host-headers ${arg_HOST_HEADERS}
    DEPENDS "${arg_SOURCE}" ${dependencies}
    DEPFILE "${output}.d"
    COMMENT "Compiling the kernels of ${class}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}.cpp")
  set_source_files_properties("${output}.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${target} PRIVATE "${folder}")
  target_link_libraries(${target} PRIVATE Tenon::runtime)
endfunction()

# tenon_precompile_headers(<plugin> <arch>...)
#
# Ships the precompiled device library for some of a plugin's targets, in share/tenon/precompiled.
# Any other target makes its own on first use, and keeps it in the user's cache.
function(tenon_precompile_headers plugin)
  list(TRANSFORM ARGN PREPEND "${plugin}:" OUTPUT_VARIABLE targets)
  set(scratch "${CMAKE_CURRENT_BINARY_DIR}/precompiling")
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/precompiled.stamp")
  _tenon_compile_dependencies(dependencies "${targets}")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E env "TENON_CACHE_DIR=${scratch}"
            $<TARGET_FILE:tenon-embed> --output "${scratch}/WarmUp" --kernels warm_up
            --source "${PROJECT_SOURCE_DIR}/core/compiler/staging/warm_up.kernel.cpp"
            --targets ${targets}
    COMMAND "${CMAKE_COMMAND}" -E copy_directory
            "${scratch}/precompiled-header" "${TENON_RESOURCE_DIR}/precompiled"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${scratch}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS ${dependencies}
    COMMENT "Precompiling the device library for ${plugin}"
    VERBATIM)
  add_custom_target(tenon_${plugin}_precompiled ALL DEPENDS "${stamp}")
endfunction()
