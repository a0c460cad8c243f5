# tenon_add_plugin(<name> [FOLDER <folder>] SOURCES <file>...)
#
# Builds libtenon_<name>.so as the target tenon_<name>. It sees the public headers and nothing else
# of Tenon. Without a FOLDER it lands where libtenon looks by default.
function(tenon_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "SOURCES")
  if(NOT arg_FOLDER)
    set(arg_FOLDER "${TENON_PLUGIN_DIR}")
  endif()
  add_library(tenon_${name} MODULE ${arg_SOURCES})
  set_target_properties(tenon_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${arg_FOLDER}")
  target_include_directories(tenon_${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(tenon_${name} PRIVATE Tenon::headers Threads::Threads)
  tenon_export_only_api(tenon_${name})
endfunction()

# tenon_add_codegen_module(<name> [FOLDER <folder>] SOURCES <file>...)
#
# Builds <name>_codegen.so, beside the plugins, as the target tenon_<name>_codegen. See
# <tenon/codegen.h>.
function(tenon_add_codegen_module name)
  tenon_add_plugin(${name}_codegen ${ARGN})
  # Without the prefix, it is not taken for a plugin.
  set_target_properties(tenon_${name}_codegen PROPERTIES PREFIX "" OUTPUT_NAME ${name}_codegen)
endfunction()
