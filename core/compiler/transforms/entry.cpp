#include "core/compiler/transforms/entry.hpp"

#include <cstddef>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <tenon/plugin.h>

#include "core/compiler/transforms/symbols.hpp"

namespace tenon::compiler {
namespace {

/// Puts `value` in place of `field`. False if the text needs a value, and there is none.
bool substitute(std::string& text, std::string_view field, std::uint32_t value) {
  for (std::size_t at = text.find(field); at != std::string::npos; at = text.find(field)) {
    if (value == 0) return false;
    text.replace(at, field.size(), std::to_string(value));
  }
  return true;
}

llvm::AttrBuilder parse_attributes(llvm::LLVMContext& context, std::span<const std::string> list,
                                   LaunchBounds bounds) {
  llvm::AttrBuilder attributes{context};
  for (std::string text : list) {
    if (!substitute(text, "{threads}", bounds.threads)) continue;
    if (!substitute(text, "{blocks}", bounds.blocks)) continue;
    const auto [key, value] = llvm::StringRef{text}.split('=');
    const llvm::Attribute::AttrKind kind = llvm::Attribute::getAttrKindFromName(key);
    if (llvm::Attribute::isEnumAttrKind(kind)) {
      attributes.addAttribute(kind);
    } else {
      attributes.addAttribute(key, value);
    }
  }
  return attributes;
}

llvm::AttrBuilder block_attributes(llvm::LLVMContext& context, const Signature& signature,
                                   const protocol::Target& target) {
  auto attributes = parse_attributes(context, target.argument_attributes, signature.bounds);
  attributes.addAttribute(llvm::Attribute::NoAlias)
      .addAttribute(llvm::Attribute::NoUndef)
      .addAttribute(llvm::Attribute::ReadOnly)
      .addAlignmentAttr(signature.argument_alignment)
      .addDereferenceableAttr(signature.argument_bytes);
  llvm::Type* bytes =
      llvm::ArrayType::get(llvm::Type::getInt8Ty(context), signature.argument_bytes);
  if (target.argument_passing == TN_ARGUMENTS_BYVAL) attributes.addByValAttr(bytes);
  if (target.argument_passing == TN_ARGUMENTS_BYREF) attributes.addByRefAttr(bytes);
  return attributes;
}

/// Whether `bytes` bytes at `address` overlap the header's `print_ring`.
bool covers_print_ring(const llvm::Function& entry, const llvm::Value& address,
                       std::uint64_t bytes) {
  constexpr std::int64_t start = offsetof(tn_launch_header, print_ring);
  constexpr std::int64_t end = start + sizeof(tn_launch_header::print_ring);
  const llvm::DataLayout& layout = entry.getDataLayout();
  llvm::APInt offset{layout.getIndexTypeSizeInBits(address.getType()), 0};
  const llvm::Value* base =
      address.stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true);
  return base == entry.getArg(0) && offset.slt(end) && (offset + bytes).sgt(start);
}

}  // namespace

std::string entry_name(std::string_view kernel) {
  constexpr std::size_t longest_stem = 100;
  std::string name;
  for (const char letter : std::string{kernel.substr(0, longest_stem)} + "_entry") {
    if (name.empty() ? llvm::isAlpha(letter) : llvm::isAlnum(letter)) {
      name += letter;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  return name;
}

llvm::Function& make_entry(llvm::Function& thunk, const std::string& name,
                           const Signature& signature, const protocol::Target& target) {
  llvm::Module& module = *thunk.getParent();
  llvm::LLVMContext& context = module.getContext();
  llvm::IRBuilder<> builder{context};
  if (llvm::GlobalValue* namesake = module.getNamedValue(name)) namesake->setName(name + "_own");

  auto* type =
      llvm::FunctionType::get(builder.getVoidTy(), builder.getPtrTy(target.argument_space), false);
  auto* entry = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  entry->setCallingConv(target.calling_convention);
  entry->addFnAttrs(llvm::AttrBuilder{context, thunk.getAttributes().getFnAttrs()});
  entry->removeFnAttr(llvm::Attribute::AlwaysInline);
  entry->addFnAttrs(parse_attributes(context, target.entry_attributes, signature.bounds));
  entry->addParamAttrs(0, block_attributes(context, signature, target));
  entry->setSubprogram(thunk.getSubprogram());
  entry->splice(entry->begin(), &thunk);

  llvm::Argument* block = entry->getArg(0);
  block->setName("arguments");
  builder.SetInsertPointPastAllocas(entry);
  const auto point_into_block = [&](llvm::Value& pointer, std::uint32_t offset) {
    llvm::Value* address = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block, offset);
    pointer.replaceAllUsesWith(builder.CreateAddrSpaceCast(address, pointer.getType()));
  };
  for (llvm::Argument& argument : thunk.args()) {
    point_into_block(argument, signature.parameters[argument.getArgNo()].offset);
  }
  const llvm::SmallVector<llvm::CallInst*> header_calls = calls_to(module, symbols::launch_header);
  for (llvm::CallInst* call : header_calls) point_into_block(*call, 0);
  for (llvm::CallInst* call : header_calls) call->eraseFromParent();
  thunk.eraseFromParent();
  return *entry;
}

void mark_global_pointers(llvm::Function& entry, const protocol::Target& target) {
  llvm::PointerType* generic = llvm::PointerType::get(entry.getContext(), 0);
  llvm::PointerType* global = llvm::PointerType::get(entry.getContext(), target.global_space);
  if (global == generic) return;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(entry))) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
    if (load == nullptr || load->getType() != generic ||
        llvm::getUnderlyingObject(load->getPointerOperand()) != entry.getArg(0)) {
      continue;
    }
    llvm::IRBuilder<> builder{load};
    llvm::Value* pointer =
        builder.CreateAlignedLoad(global, load->getPointerOperand(), load->getAlign());
    load->replaceAllUsesWith(builder.CreateAddrSpaceCast(pointer, generic));
    load->eraseFromParent();
  }
}

bool reads_print_ring(const llvm::Function& entry) {
  return llvm::any_of(llvm::instructions(entry), [&](const llvm::Instruction& instruction) {
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      return covers_print_ring(entry, *load->getPointerOperand(),
                               entry.getDataLayout().getTypeStoreSize(load->getType()));
    }
    const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction);
    return copy != nullptr &&
           covers_print_ring(entry, *copy->getSource(), sizeof(tn_launch_header));
  });
}

}  // namespace tenon::compiler
