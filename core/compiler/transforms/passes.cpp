#include "core/compiler/transforms/passes.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

namespace tenon::compiler {
namespace {

using llvm::OptimizationLevel;
using llvm::PassBuilder;
constexpr auto no_lto = llvm::ThinOrFullLTOPhase::None;

void run(llvm::Module& module, llvm::TargetMachine* machine,
         llvm::function_ref<llvm::ModulePassManager(PassBuilder&)> build) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;

  // There is no C library for the passes to call.
  llvm::TargetLibraryInfoImpl library{module.getTargetTriple()};
  library.disableAllFunctions();
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis{library}; });

  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  tuning.CallGraphProfile = false;
  PassBuilder builder{machine, tuning};
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  build(builder).run(module, modules);
}

void run(llvm::Module& module, llvm::StringRef pipeline) {
  run(module, nullptr, [&](PassBuilder& builder) {
    llvm::ModulePassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
    return passes;
  });
}

}  // namespace

void remove_unreachable(llvm::Module& module) { run(module, "globaldce"); }

void inline_everything(llvm::Module& module) {
  // From the leaves up, so that each function is cleaned once and not in every caller.
  run(module,
      "globaldce,cgscc(devirt<4>(inline<only-mandatory>,"
      "function(lower-expect,sroa,early-cse,simplifycfg))),globaldce");
}

void simplify_functions(llvm::Module& module, llvm::TargetMachine* machine) {
  run(module, machine, [](PassBuilder& builder) {
    llvm::ModulePassManager passes;
    passes.addPass(llvm::createModuleToFunctionPassAdaptor(
        builder.buildFunctionSimplificationPipeline(OptimizationLevel::O2, no_lto)));
    return passes;
  });
}

void simplify_module(llvm::Module& module, llvm::TargetMachine* machine) {
  run(module, machine, [](PassBuilder& builder) {
    llvm::ModulePassManager passes;
    builder.invokePipelineStartEPCallbacks(passes, OptimizationLevel::O3);
    passes.addPass(builder.buildModuleSimplificationPipeline(OptimizationLevel::O3, no_lto));
    return passes;
  });
}

void optimize_module(llvm::Module& module, llvm::TargetMachine* machine) {
  run(module, machine, [](PassBuilder& builder) {
    return builder.buildModuleOptimizationPipeline(OptimizationLevel::O3, no_lto);
  });
}

}  // namespace tenon::compiler
