#include "core/compiler/backend/linker.hpp"

#include <lld/Common/Driver.h>
#include <llvm/Object/ObjectFile.h>

#include "core/support/files.hpp"
#include "core/support/text.hpp"

LLD_HAS_DRIVER(elf)

namespace tenon::compiler {

bool has_undefined_symbols(std::string_view object) {
  using llvm::object::SymbolRef;
  const auto file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, "kernel"}));
  return llvm::any_of(file->symbols(), [](const SymbolRef& symbol) {
    return (llvm::cantFail(symbol.getFlags()) & SymbolRef::SF_Undefined) != 0;
  });
}

std::string link_shared_library(std::span<const std::string_view> objects) {
  const TemporaryFolder folder;
  const std::string output = folder / "kernel.so";
  std::vector<std::string> arguments{"ld.lld",     "-shared",       "--no-undefined",
                                     "-Bsymbolic", "--gc-sections", "--threads=1",
                                     "-o",         output};
  for (const std::string_view object : objects) {
    write_file(arguments.emplace_back(folder / format("{}.o", arguments.size())), object);
  }

  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
  std::string log;
  llvm::raw_string_ostream stream{log};
  if (lld::lldMain(pointers, stream, stream, {{lld::Gnu, &lld::elf::link}}).retCode != 0) {
    fail(TN_ERROR_COMPILATION, "error: the kernel needs a function that no device provides\n{}",
         trim(log));
  }
  return read_file(output);
}

}  // namespace tenon::compiler
