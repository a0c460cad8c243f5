# Keeps every symbol but tn_* out of a shared library's exports, the standard library's included.
function(tenon_export_only_api target)
  if(APPLE)
    target_link_options(${target} PRIVATE "LINKER:-exported_symbol,_tn_*")
  else()
    target_link_options(${target} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map" "LINKER:-z,defs")
  endif()
endfunction()
