add_library(tenon_protocol STATIC target.cpp)
target_link_libraries(tenon_protocol PUBLIC tenon_support)
