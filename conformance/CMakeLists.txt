add_library(tenon_conformance INTERFACE)
add_library(Tenon::conformance ALIAS tenon_conformance)
target_include_directories(tenon_conformance INTERFACE include)
target_link_libraries(tenon_conformance INTERFACE Tenon::headers)
