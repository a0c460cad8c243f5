# Each C header compiles alone as strict C99.
file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/*/include/tenon/*.h")
file(GLOB folders "${PROJECT_SOURCE_DIR}/*/include")
add_library(tenon_c99_check OBJECT)
foreach(header IN LISTS headers)
  cmake_path(GET header STEM name)
  file(CONFIGURE OUTPUT c99/${name}.c CONTENT "#include <tenon/${name}.h>\ntypedef int not_empty;\n")
  target_sources(tenon_c99_check PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/c99/${name}.c")
endforeach()
target_include_directories(tenon_c99_check PRIVATE ${folders})
target_compile_options(tenon_c99_check PRIVATE -pedantic-errors -Wstrict-prototypes)

# The C++ headers raise no warning in a user's build, which lacks this one's exemption.
file(CONFIGURE OUTPUT cpp_headers.cpp CONTENT
  "#include <tenon/kernels.hpp>\n#include <tenon/plugin.hpp>\n#include <tenon/tenon.hpp>\n")
add_library(tenon_cpp_check OBJECT "${CMAKE_CURRENT_BINARY_DIR}/cpp_headers.cpp")
target_include_directories(tenon_cpp_check PRIVATE ${folders})
target_compile_options(tenon_cpp_check PRIVATE -Wmissing-field-initializers -Wpedantic)
