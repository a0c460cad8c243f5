#include "core/support/names.hpp"

namespace tenon {
namespace {

struct DTypeRow {
  tn_dtype dtype;
  std::string_view name;
  std::size_t bytes;
};

// The list says `boolean`, because it also makes identifiers.
#define TN_ROW(enumerator, name, value, bytes) \
  {TN_DTYPE_##enumerator, (value) == TN_DTYPE_BOOL ? "bool" : #name, bytes},
constexpr DTypeRow dtype_rows[] = {TN_DTYPES(TN_ROW)};
#undef TN_ROW

DTypeRow row_of(tn_dtype dtype) {
  for (const DTypeRow& row : dtype_rows) {
    if (row.dtype == dtype) return row;
  }
  return {TN_DTYPE_OPAQUE, "opaque", 0};
}

}  // namespace

std::string_view dtype_name(tn_dtype dtype) { return row_of(dtype).name; }

std::size_t dtype_bytes(tn_dtype dtype) { return row_of(dtype).bytes; }

std::optional<tn_dtype> parse_dtype(std::string_view name) {
  for (const DTypeRow& row : dtype_rows) {
    if (row.name == name) return row.dtype;
  }
  return std::nullopt;
}

std::vector<std::string> capability_names(tn_capabilities capabilities) {
  std::vector<std::string> names;
#define TN_ADD_NAME(enumerator, name, bit, meaning) \
  if (capabilities & TN_CAN(enumerator)) names.emplace_back(#name);
  TN_CAPABILITIES(TN_ADD_NAME)
#undef TN_ADD_NAME
  return names;
}

}  // namespace tenon
