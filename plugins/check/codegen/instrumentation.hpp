/// \file
/// Makes a kernel report what it does to the driver: see device/services.hpp.
#pragma once

#include <llvm/IR/Module.h>

#include <tenon/codegen.h>

namespace tenon::check {

/// Returns false if it has refused the kernel.
bool instrument(llvm::Module& module, const tn_codegen_job& job);

}  // namespace tenon::check
