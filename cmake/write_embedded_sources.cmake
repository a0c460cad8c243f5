# The build step behind tenon_embed_sources().
set(arrays "")
set(rows "")
set(count 0)
foreach(file IN LISTS FILES)
  file(READ "${BASE}/${file}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char text_${count}[] = {${bytes}0};\n")
  string(APPEND rows "  {\"${PREFIX}${file}\", (const char*)text_${count}, sizeof text_${count} - 1},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include <tenon/types.h>
${arrays}static const tn_source_file files[] = {
${rows}};
const tn_source_files ${SYMBOL} = {files, ${count}};
")
