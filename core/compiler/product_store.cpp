#include "core/compiler/product_store.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include "core/protocol/archive.hpp"
#include "core/support/digest.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace tenon::compiler {

ProductStore::ProductStore(const protocol::Request& request) : request_{request} {}

ProductStore::~ProductStore() = default;

std::string ProductStore::name(std::string_view kind,
                               const std::vector<std::string>& inputs) const {
  return format("{}.{}", digest_parts({request_.compiler_id, protocol::encode(inputs)}), kind);
}

std::optional<std::string_view> ProductStore::find(const std::string& name) {
  for (const std::string& folder :
       {request_.resource_folder + "/precompiled", request_.cache_folder}) {
    if (folder.empty()) continue;
    auto file = llvm::MemoryBuffer::getFile(format("{}/{}", folder, name), /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
    if (!file || (*file)->getBufferSize() < digest_length) continue;
    const std::string_view payload = (*file)->getBuffer().drop_back(digest_length);
    if (!(*file)->getBuffer().ends_with(digest(payload))) continue;
    held_.push_back(std::move(*file));
    return payload;
  }
  return std::nullopt;
}

bool ProductStore::is_writable() const {
  return !request_.cache_folder.empty() && make_folder(request_.cache_folder) &&
         llvm::sys::fs::can_write(request_.cache_folder);
}

std::string_view ProductStore::keep(const std::string& name, std::string_view payload) {
  if (is_writable()) {
    try {
      write_file(format("{}/{}", request_.cache_folder, name),
                 std::string{payload} + digest(payload));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full cache only costs time.
    }
  }
  return held_.emplace_back(llvm::MemoryBuffer::getMemBufferCopy(payload))->getBuffer();
}

}  // namespace tenon::compiler
