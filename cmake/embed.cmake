# tenon_embed_sources(<target> <symbol> BASE <folder> [PREFIX <prefix>] FILES <file>...)
#
# Builds files into <target> as `extern "C" const tn_source_files <symbol>`. Each is given relative
# to BASE, and is named by that path behind PREFIX.
function(tenon_embed_sources target symbol)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASE;PREFIX" "FILES")
  cmake_path(ABSOLUTE_PATH arg_BASE NORMALIZE)
  list(TRANSFORM arg_FILES PREPEND "${arg_BASE}/" OUTPUT_VARIABLE paths)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}.${symbol}.c")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_embedded_sources.cmake")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DSYMBOL=${symbol}" "-DBASE=${arg_BASE}" "-DPREFIX=${arg_PREFIX}"
            "-DFILES=${arg_FILES}" "-DOUTPUT=${output}" -P "${script}"
    DEPENDS ${paths} "${script}"
    COMMENT "Embedding ${symbol}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
