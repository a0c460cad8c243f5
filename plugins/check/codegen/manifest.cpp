#include "codegen/manifest.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

namespace tenon::check {
namespace {

constexpr std::size_t most_frames = 3;

/// `tile`, for `kernel(float*)::tile`.
std::string unqualified_name(const llvm::GlobalVariable& variable) {
  const std::string name = llvm::demangle(variable.getName());
  const std::size_t colon = name.rfind(':');
  return colon == std::string::npos ? name : name.substr(colon + 1);
}

}  // namespace

std::uint32_t ManifestWriter::add_site(const llvm::Instruction& instruction, const Site& site) {
  sites_.push_back(record({text(place_of(instruction)), number(site.effects),
                           number(site.alignment), number(site.needed_bytes)}));
  return sites_.size() - 1;
}

std::uint32_t ManifestWriter::add_variable(const llvm::GlobalVariable& variable) {
  const llvm::DataLayout& layout = module_.getDataLayout();
  const llvm::Align alignment =
      layout.getValueOrABITypeAlignment(variable.getAlign(), variable.getValueType());
  llvm::Constant* name = llvm::ConstantPointerNull::get(variable.getType());
  std::uint64_t bytes = 0;
  if (!variable.isDeclaration()) {
    name = text(unqualified_name(variable));
    bytes = layout.getTypeAllocSize(variable.getValueType());
    shared_bytes_ = llvm::alignTo(shared_bytes_, alignment) + bytes;
  }
  variables_.push_back(record({name, number(bytes), number(alignment.value())}));
  return variables_.size() - 1;
}

void ManifestWriter::add_constant(llvm::GlobalVariable& constant) {
  const std::uint64_t bytes = module_.getDataLayout().getTypeAllocSize(constant.getValueType());
  constants_.push_back(record({&constant, number(bytes, 64)}));
}

void ManifestWriter::add_private(const llvm::AllocaInst& array) {
  if (const auto bytes = array.getAllocationSize(module_.getDataLayout())) {
    private_bytes_ += *bytes + array.getAlign().value();
  }
}

void ManifestWriter::write() {
  llvm::GlobalVariable* manifest = define(
      record({table(sites_), table(variables_), table(constants_), number(sites_.size()),
              number(variables_.size()), number(constants_.size()), number(private_bytes_)}));
  manifest->setName(manifest_symbol);
  manifest->setLinkage(llvm::GlobalValue::ExternalLinkage);
  manifest->setDSOLocal(false);
}

/// The user's own lines, innermost first: those of the library would only bury them.
std::string ManifestWriter::place_of(const llvm::Instruction& instruction) const {
  std::vector<std::string> frames;
  for (const llvm::DILocation* at = instruction.getDebugLoc();
       at != nullptr && frames.size() < most_frames; at = at->getInlinedAt()) {
    const std::string file = at->getFilename().str();
    const char* name = job_.users_name_for(job_.context, file.c_str());
    if (name == nullptr || at->getLine() == 0) continue;
    frames.push_back(name + (':' + std::to_string(at->getLine())) + ':' +
                     std::to_string(at->getColumn()));
  }
  return frames.empty() ? "an unknown line" : llvm::join(frames, ", called from ");
}

llvm::Constant* ManifestWriter::text(const std::string& contents) {
  llvm::Constant*& known = texts_[contents];
  if (known == nullptr) {
    known = define(llvm::ConstantDataArray::getString(module_.getContext(), contents));
  }
  return known;
}

llvm::Constant* ManifestWriter::number(std::uint64_t value, unsigned bits) const {
  return llvm::ConstantInt::get(llvm::Type::getIntNTy(module_.getContext(), bits),
                                std::min(value, llvm::maxUIntN(bits)));
}

llvm::Constant* ManifestWriter::record(llvm::ArrayRef<llvm::Constant*> fields) const {
  return llvm::ConstantStruct::getAnon(module_.getContext(), fields);
}

llvm::Constant* ManifestWriter::table(llvm::ArrayRef<llvm::Constant*> rows) {
  if (rows.empty()) {
    return llvm::ConstantPointerNull::get(llvm::PointerType::get(module_.getContext(), 0));
  }
  return define(
      llvm::ConstantArray::get(llvm::ArrayType::get(rows.front()->getType(), rows.size()), rows));
}

llvm::GlobalVariable* ManifestWriter::define(llvm::Constant* value) {
  return new llvm::GlobalVariable{module_, value->getType(), /*isConstant=*/true,
                                  llvm::GlobalValue::PrivateLinkage, value};
}

}  // namespace tenon::check
