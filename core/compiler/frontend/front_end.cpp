#include "core/compiler/frontend/front_end.hpp"

#include <algorithm>

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include "core/protocol/archive.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::compiler {
namespace {

const std::string prelude_file = paths::generated + "prelude.hpp";
const std::string precompiled_file = paths::generated + "prelude.pch";
const std::string defines_file = paths::generated + "defines";

/// Why a request names no kernel. Where Clang speaks of the request's own code, which the user
/// never sees, this speaks of the name instead.
std::vector<Remark> explain(const Diagnostic& in_request) {
  const std::string& message = in_request.cause.message;
  const auto says = [&](std::string_view words) {
    return message.find(words) != std::string::npos;
  };
  if (says("<overloaded function type>")) {
    return {{.message = "a template needs arguments that fit it, as in `add<float>`, "
                        "and a kernel cannot be overloaded"}};
  }
  if (says("tenon_kernel_") || says("make_request"))
    return {{.message = "it is not a free function"}};
  std::vector<Remark> notes = in_request.notes;
  notes.insert(notes.begin(), {.message = message});
  return notes;
}

std::optional<std::string> try_to_precompile(const Arguments& arguments, SourceTree& files) {
  try {
    const TemporaryFolder folder;
    const std::string output = folder / "prelude.pch";
    if (!precompile(arguments + Arguments{prelude_file}, files, output)) return std::nullopt;
    return try_read_file(output);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

FrontEnd::FrontEnd(const protocol::Request& request, const protocol::Target& target,
                   ProductStore& store)
    : request_{request}, target_{target}, files_{request.resource_folder} {
  if (!path_exists(request.resource_folder + "/include/tenon/device.hpp")) {
    fail(TN_ERROR_NO_COMPILER, "error: the device library is missing from {}: reinstall Tenon",
         request.resource_folder);
  }
  for (const protocol::File& header : target.headers) {
    files_.add_view(paths::target + header.name, header.text);
  }
  const Arguments prelude = load_prelude(store);

  for (const protocol::File& header : request.source.headers) {
    files_.add_view(paths::source + header.name, header.text);
  }
  files_.add(defines_file, defines_text(request.source));
  arguments_ = prelude + Arguments{"-include", defines_file} + include_arguments(request.source);
  if (request.emit == TN_EMIT_BINARY) arguments_.emplace_back("-discard-value-names");
}

Translation FrontEnd::translate_kernels(std::span<const std::string> kernels, Lines lines,
                                        llvm::LLVMContext& context) {
  Translation translation = translate_source(requests_text(kernels), lines, context);
  if (translation.module == nullptr || translation.signatures.size() != kernels.size()) {
    fail_with(translation, kernels);
  }
  return translation;
}

std::unique_ptr<llvm::Module> FrontEnd::translate_helpers(llvm::LLVMContext& context) {
  const Arguments file{paths::resources + "compiler/helpers.cpp"};
  Translation translation = translate(target_arguments(target_) + file, files_, context);
  if (translation.module == nullptr) {
    throw Error{TN_ERROR_COMPILATION, render(translation.diagnostics, files_)};
  }
  return std::move(translation.module);
}

std::string FrontEnd::preprocess_between(const std::string& prelude, const std::string& ending) {
  const std::string opening = paths::generated + "external_prelude.hpp";
  files_.add(opening, prelude);
  const Arguments arguments =
      target_arguments(target_) + library_defines(request_.source) +
      Arguments{"-DTN_EXTERNAL_COMPILER", "-include", opening, "-include", defines_file} +
      include_arguments(request_.source) + Arguments{add_main_file(ending)};
  const TemporaryFolder folder;
  const std::vector<Diagnostic> diagnostics = preprocess(arguments, files_, folder / "source");
  if (has_error(diagnostics)) throw Error{TN_ERROR_COMPILATION, render(diagnostics, files_)};
  return read_file(folder / "source");
}

Arguments FrontEnd::load_prelude(ProductStore& store) {
  const Arguments arguments = target_arguments(target_) + library_defines(request_.source);
  const std::string prelude = prelude_text(target_);
  files_.add(prelude_file, prelude);

  const std::string name =
      store.name("pch", arguments + Arguments{prelude, protocol::encode(target_.headers)});
  std::optional<std::string_view> precompiled = store.find(name);
  if (!precompiled && store.is_writable()) {
    if (const auto bytes = try_to_precompile(arguments, files_)) {
      precompiled = store.keep(name, *bytes);
    }
  }
  // Errors in the prelude come to light this way too.
  if (!precompiled) return arguments + Arguments{"-include", prelude_file};

  // The name covers all that Clang would validate.
  files_.add_view(precompiled_file, *precompiled);
  return arguments + Arguments{"-include-pch", precompiled_file, "-fno-validate-pch"};
}

Arguments FrontEnd::line_arguments(Lines lines) const {
  if (lines == Lines::dropped) return {};
  // A driver that is given DWARF sections takes the code for a debug build, and does not optimise.
  const bool for_driver = target_.binary_format == TN_BINARY_ASSEMBLY;
  Arguments tables{format("-debug-info-kind=line-{}-only", for_driver ? "directives" : "tables"),
                   "-dwarf-version=4", "-fdebug-compilation-dir=."};
  if (lines == Lines::for_errors) return tables;

  // The last prefix that matches counts, and a prefix ends at the first `=`.
  const auto rename = [&](const std::string& prefix, const std::string& path) {
    tables.push_back(format("-fdebug-prefix-map={}={}", prefix, path));
  };
  rename(paths::resources, request_.resource_folder + '/');
  for (const std::string& folder : {paths::source, paths::target}) {
    rename(folder, "");
    for (const protocol::FileOnDisk& file : request_.files_on_disk) {
      if (file.name.find('=') == std::string::npos) rename(folder + file.name, file.path);
    }
  }
  return tables;
}

std::string FrontEnd::add_main_file(const std::string& ending) {
  const protocol::File& main = request_.source.main;
  const std::string path = paths::source + (main.name.empty() ? "source.cpp" : main.name);
  files_.add(path, main.text + ending);
  return path;
}

Translation FrontEnd::translate_source(const std::string& requests, Lines lines,
                                       llvm::LLVMContext& context) {
  const std::string path = add_main_file(requests);
  return translate(arguments_ + line_arguments(lines) + Arguments{path}, files_, context);
}

void FrontEnd::fail_with(const Translation& failed, std::span<const std::string> kernels) {
  const auto in_request = std::ranges::find_if(failed.diagnostics, [](const Diagnostic& found) {
    return found.is_error && found.cause.place.file == request_file;
  });
  if (in_request == failed.diagnostics.end() && has_error(failed.diagnostics)) {
    throw Error{TN_ERROR_COMPILATION, render(failed.diagnostics, files_)};
  }

  // A source that lacks a closing brace spoils the requests behind it, so look at it alone.
  llvm::LLVMContext context;
  const Translation alone = translate_source("", Lines::dropped, context);
  if (has_error(alone.diagnostics)) {
    throw Error{TN_ERROR_COMPILATION, render(alone.diagnostics, files_)};
  }

  const std::string known = alone.kernels.empty() ? "mark one with TN_KERNEL"
                                                  : "its kernels are " + join(alone.kernels, ", ");
  std::string name = join(kernels, "`, `");
  Diagnostic missing;
  if (in_request != failed.diagnostics.end()) {
    name = kernels[std::min<std::size_t>(in_request->cause.place.line, kernels.size()) - 1];
    missing.notes = explain(*in_request);
  }
  missing.cause.message =
      format("{} has no kernel `{}`; {}", request_.source.main.name, name, known);
  throw Error{TN_ERROR_NOT_FOUND, render({&missing, 1}, files_)};
}

}  // namespace tenon::compiler
