# Copies Tenon's own FILES, which are under CORE, to TO. Then writes TO/compiler-id: a digest of
# them, of the INGREDIENTS and of LLVM_VERSION.
cmake_minimum_required(VERSION 3.25)

# What was precompiled for the last id is of no use to the next.
file(REMOVE_RECURSE "${TO}/include" "${TO}/compiler" "${TO}/precompiled")

set(identity "${LLVM_VERSION}")
foreach(path IN LISTS FILES)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${CORE}" OUTPUT_VARIABLE name)
  string(REGEX REPLACE "^device/" "include/" name "${name}")
  string(REGEX REPLACE "^compiler/device/" "" name "${name}")
  cmake_path(GET name PARENT_PATH folder)
  file(MAKE_DIRECTORY "${TO}/${folder}")
  file(COPY_FILE "${path}" "${TO}/${name}")
  file(SHA256 "${path}" digest)
  string(APPEND identity " ${name} ${digest}")
endforeach()
foreach(path IN LISTS INGREDIENTS)
  file(SHA256 "${path}" digest)
  string(APPEND identity " ${digest}")
endforeach()

string(SHA256 id "${identity}")
string(SUBSTRING "${id}" 0 32 id)
file(WRITE "${TO}/compiler-id" "${id}")
