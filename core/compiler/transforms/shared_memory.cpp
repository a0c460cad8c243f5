#include "core/compiler/transforms/shared_memory.hpp"

#include <llvm/IR/Constants.h>

#include "core/compiler/transforms/symbols.hpp"

namespace tenon::compiler {

void place_shared_memory(llvm::Module& module, const protocol::Target& target) {
  llvm::SmallVector<llvm::GlobalVariable*> shared;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getSection() == symbols::shared_section ||
        variable.getName() == symbols::dynamic_shared) {
      shared.push_back(&variable);
    }
  }
  for (llvm::GlobalVariable* variable : shared) {
    llvm::Type* type = variable->getValueType();
    llvm::Constant* contents = variable->isDeclaration() ? nullptr : llvm::UndefValue::get(type);
    auto* moved = new llvm::GlobalVariable{module,
                                           type,
                                           /*isConstant=*/false,
                                           variable->getLinkage(),
                                           contents,
                                           "",
                                           nullptr,
                                           llvm::GlobalValue::NotThreadLocal,
                                           target.shared_space};
    moved->takeName(variable);
    moved->setAlignment(variable->getAlign());
    // x86-64 aligns such arrays of its own accord, and what works there must work on a GPU.
    if (type->isArrayTy() && module.getDataLayout().getTypeAllocSize(type) >= 16) {
      moved->setAlignment(std::max(variable->getAlign().valueOrOne(), llvm::Align{16}));
    }
    variable->replaceAllUsesWith(
        llvm::ConstantExpr::getPointerBitCastOrAddrSpaceCast(moved, variable->getType()));
    variable->eraseFromParent();
  }
}

std::uint64_t static_shared_bytes(const llvm::Module& module, const protocol::Target& target) {
  std::uint64_t bytes = 0;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.getAddressSpace() != target.shared_space || variable.isConstant()) continue;
    bytes = llvm::alignTo(bytes, variable.getAlign().valueOrOne()) +
            module.getDataLayout().getTypeAllocSize(variable.getValueType());
  }
  return bytes;
}

}  // namespace tenon::compiler
