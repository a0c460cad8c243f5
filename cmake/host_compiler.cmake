# Runs before project(). Clang 22 is a dependency anyway and builds Tenon faster than GCC, so it is
# the default where the user has named no compiler.
if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(TENON_CLANG clang-22)
  find_program(TENON_CLANGXX clang++-22)
  if(TENON_CLANG AND TENON_CLANGXX)
    set(CMAKE_C_COMPILER "${TENON_CLANG}" CACHE FILEPATH "")
    set(CMAKE_CXX_COMPILER "${TENON_CLANGXX}" CACHE FILEPATH "")
  endif()
endif()

find_program(TENON_CCACHE ccache)
if(TENON_CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER "${TENON_CCACHE}" CACHE STRING "")
  set(CMAKE_CXX_COMPILER_LAUNCHER "${TENON_CCACHE}" CACHE STRING "")
endif()
