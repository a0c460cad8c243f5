#include "core/testing/testing.hpp"

#include "core/support/files.hpp"

namespace tenon::testing {

std::string build_path(std::string_view relative) {
  return parent_folder(parent_folder(platform::this_binary_path())) + '/' + std::string{relative};
}

}  // namespace tenon::testing
