add_library(tenon_headers INTERFACE)
add_library(Tenon::headers ALIAS tenon_headers)
target_include_directories(tenon_headers INTERFACE include)

add_subdirectory(support)
add_subdirectory(protocol)
if(TENON_TESTS)
  add_subdirectory(testing)
endif()
