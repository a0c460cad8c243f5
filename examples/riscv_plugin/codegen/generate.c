// The chip's code generator: optimised IR in, an object file out. This one borrows LLVM's RISC-V
// back end; a vendor's own compiler would stand where `emit` does.
#include <string.h>

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>

#include <tenon/codegen.h>

static tn_status fail(const tn_codegen_job* job, char* llvm_message) {
  job->log.write(job->log.context, llvm_message, strlen(llvm_message));
  LLVMDisposeMessage(llvm_message);
  return TN_ERROR_COMPILATION;
}

static tn_status emit(const tn_codegen_job* job, LLVMModuleRef module) {
  char* message;
  LLVMTargetRef back_end;
  if (LLVMGetTargetFromTriple(LLVMGetTarget(module), &back_end, &message)) {
    return fail(job, message);
  }
  LLVMTargetMachineRef machine =
      LLVMCreateTargetMachine(back_end, LLVMGetTarget(module), "generic-rv64", "+m,+a,+f,+d,+c",
                              LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
  LLVMMemoryBufferRef code;
  const LLVMBool failed = LLVMTargetMachineEmitToMemoryBuffer(
      machine, module, job->wants_assembly ? LLVMAssemblyFile : LLVMObjectFile, &message, &code);
  LLVMDisposeTargetMachine(machine);
  if (failed) return fail(job, message);
  job->output.write(job->output.context, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
  LLVMDisposeMemoryBuffer(code);
  return TN_OK;
}

static tn_status generate(const tn_codegen_job* job) {
  LLVMContextRef context = LLVMContextCreate();  // Several jobs may run at once.
  LLVMMemoryBufferRef bitcode =
      LLVMCreateMemoryBufferWithMemoryRange(job->ir, job->ir_bytes, job->entry, 0);
  LLVMModuleRef module;
  const tn_status status = LLVMParseBitcodeInContext2(context, bitcode, &module)
                               ? fail(job, LLVMCreateMessage("the bitcode does not parse"))
                               : emit(job, module);
  LLVMDisposeMemoryBuffer(bitcode);
  LLVMContextDispose(context);
  return status;
}

const tn_codegen_module* tn_codegen_entry(void) {
  static const tn_codegen_module module = {
      .size = sizeof module,
      .version = TN_CODEGEN_VERSION,
      .llvm_major = LLVM_VERSION_MAJOR,
      .stage = TN_CODEGEN_AFTER_OPTIMIZATION,
      .input = TN_CODEGEN_FROM_BITCODE,
      .output = TN_CODEGEN_TO_CODE,
      .generate = generate,
  };
  LLVMInitializeRISCVTargetInfo();
  LLVMInitializeRISCVTarget();
  LLVMInitializeRISCVTargetMC();
  LLVMInitializeRISCVAsmPrinter();
  return &module;
}
