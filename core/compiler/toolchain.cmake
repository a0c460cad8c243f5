# The target tenon_toolchain: tenon-compile, and all that it reads from share/tenon.
#
#   include/      the device library, and the public C headers
#   libcxx/       the part of libc++'s headers that works in a kernel
#   clang/        the few of Clang's own headers that those need
#   compiler/     what tenon-compile itself adds to a source
#   compiler-id   a digest of all the above

find_path(TENON_LIBCXX_DIR __config REQUIRED
  HINTS "${LLVM_INSTALL_PREFIX}/include/c++/v1" NO_DEFAULT_PATH)
find_path(TENON_CLANG_HEADER_DIR __stddef_size_t.h REQUIRED
  HINTS "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include" NO_DEFAULT_PATH)

set(scripts "${CMAKE_CURRENT_SOURCE_DIR}/staging")
set(config_site "${CMAKE_CURRENT_SOURCE_DIR}/libcxx/__config_site")
set(standard_stamp "${CMAKE_CURRENT_BINARY_DIR}/standard_headers.sha256")
add_custom_command(
  OUTPUT "${standard_stamp}"
  COMMAND "${CMAKE_COMMAND}" "-DLIBCXX=${TENON_LIBCXX_DIR}" "-DCLANG=${TENON_CLANG_HEADER_DIR}"
          "-DCONFIG_SITE=${config_site}" "-DTO=${TENON_RESOURCE_DIR}" "-DSTAMP=${standard_stamp}"
          -P "${scripts}/standard_headers.cmake"
  DEPENDS "${scripts}/standard_headers.cmake" "${config_site}" "${TENON_LIBCXX_DIR}/__config"
  COMMENT "Staging the standard headers for kernels"
  VERBATIM)

file(GLOB_RECURSE own_headers CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/core/device/*.h" "${PROJECT_SOURCE_DIR}/core/device/*.hpp"
  "${PROJECT_SOURCE_DIR}/core/include/*.h" "${CMAKE_CURRENT_SOURCE_DIR}/device/*")
list(FILTER own_headers EXCLUDE REGEX "/core/device/tests/")
add_custom_command(
  OUTPUT "${TENON_RESOURCE_DIR}/compiler-id"
  COMMAND "${CMAKE_COMMAND}" "-DCORE=${PROJECT_SOURCE_DIR}/core" "-DFILES=${own_headers}"
          "-DINGREDIENTS=$<TARGET_FILE:tenon-compile>;${standard_stamp}"
          "-DLLVM_VERSION=${LLVM_PACKAGE_VERSION}" "-DTO=${TENON_RESOURCE_DIR}"
          -P "${scripts}/device_library.cmake"
  DEPENDS tenon-compile "${standard_stamp}" "${scripts}/device_library.cmake" ${own_headers}
  COMMENT "Staging the device library"
  VERBATIM)

add_custom_target(tenon_toolchain ALL DEPENDS "${TENON_RESOURCE_DIR}/compiler-id")
