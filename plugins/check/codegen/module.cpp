/// \file
/// The check plugin's codegen module. It runs before optimisation, which would merge, move and
/// drop the accesses that it watches.
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>

#include "codegen/instrumentation.hpp"

namespace tenon::check {
namespace {

void write(const tn_sink& sink, const std::string& bytes) {
  sink.write(sink.context, bytes.data(), bytes.size());
}

tn_status generate(const tn_codegen_job* job) noexcept {
  llvm::LLVMContext context;
  const llvm::StringRef input{static_cast<const char*>(job->ir), job->ir_bytes};
  auto module = llvm::parseBitcodeFile({input, job->entry}, context);
  if (!module) {
    write(job->log, llvm::toString(module.takeError()));
    return TN_ERROR_INTERNAL;
  }
  if (!instrument(**module, *job)) return TN_ERROR_COMPILATION;

  std::string output;
  llvm::raw_string_ostream stream{output};
  llvm::WriteBitcodeToFile(**module, stream);
  write(job->output, output);
  return TN_OK;
}

constexpr tn_codegen_module declaration{.size = sizeof(tn_codegen_module),
                                        .version = TN_CODEGEN_VERSION,
                                        .llvm_major = LLVM_VERSION_MAJOR,
                                        .stage = TN_CODEGEN_BEFORE_OPTIMIZATION,
                                        .input = TN_CODEGEN_FROM_BITCODE,
                                        .output = TN_CODEGEN_TO_IR,
                                        .generate = generate};

}  // namespace
}  // namespace tenon::check

const tn_codegen_module* tn_codegen_entry() { return &tenon::check::declaration; }
