# Writes OUTPUT, a C file that defines `tenon_suite_id` as the digest of FILES.
set(digests "")
foreach(file IN LISTS FILES)
  file(SHA256 "${file}" digest)
  string(APPEND digests "${digest}")
endforeach()
string(SHA256 id "${digests}")
string(SUBSTRING "${id}" 0 16 id)
file(WRITE "${OUTPUT}" "const char tenon_suite_id[] = \"${id}\";\n")
