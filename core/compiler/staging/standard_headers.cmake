# Copies the standard headers that kernels may include, and all that those include, from the folders
# LIBCXX and CLANG to TO. CONFIG_SITE replaces libc++'s own. Writes a digest of them all to STAMP.
cmake_minimum_required(VERSION 3.25)

set(pending
  array bit cassert cfloat climits compare concepts cstddef cstdint initializer_list limits new
  numbers source_location tuple type_traits utility version
  float.h limits.h stdbool.h stddef.h stdint.h)

# These need a C library. libc++ names them only in code that our configuration leaves out, and a
# kernel that asks for one should hear that it does not exist.
set(hosted "^(__cxx03/.*|c(ctype|math|stdio|stdlib|string|wchar)|(ctype|math|stdio|stdlib|string|wchar)\\.h)$")

file(REMOVE_RECURSE "${TO}/libcxx" "${TO}/clang")
file(MAKE_DIRECTORY "${TO}/libcxx")
file(COPY_FILE "${CONFIG_SITE}" "${TO}/libcxx/__config_site")
file(READ "${CONFIG_SITE}" identity)

set(libcxx_from "${LIBCXX}")
set(clang_from "${CLANG}")
while(pending)
  list(POP_FRONT pending name)
  foreach(part libcxx clang)
    set(from "${${part}_from}/${name}")
    set(to "${TO}/${part}/${name}")
    if(EXISTS "${to}" OR NOT EXISTS "${from}" OR name MATCHES "${hosted}")
      continue()
    endif()
    file(READ "${from}" text)
    file(WRITE "${to}" "${text}")
    string(SHA256 identity "${identity}${text}")

    # A header ends with includes that only old programs rely on, and that we switch off.
    string(FIND "${text}" "!defined(_LIBCPP_REMOVE_TRANSITIVE_INCLUDES)" end)
    string(SUBSTRING "${text}" 0 ${end} text)
    string(REGEX MATCHALL "\n# *include <[^>]+>" includes "${text}")
    list(TRANSFORM includes REPLACE ".*<(.*)>" "\\1")
    list(APPEND pending ${includes})
  endforeach()
  list(REMOVE_DUPLICATES pending)
endwhile()
file(WRITE "${STAMP}" "${identity}")
