#include "cli/json.hpp"

#include <cstdio>

#include <nlohmann/json.hpp>

namespace tenon::cli {
namespace {

using Document = nlohmann::ordered_json;

struct ToDocument {
  Document operator()(const auto& scalar) const { return scalar; }

  Document operator()(const Json::Array& array) const {
    auto document = Document::array();
    for (const Json& item : array) document.push_back(std::visit(*this, item.value));
    return document;
  }

  Document operator()(const Json::Object& object) const {
    auto document = Document::object();
    for (const auto& [key, member] : object) document[key] = std::visit(*this, member.value);
    return document;
  }
};

Json from_document(const Document& document, int depth = 0) {
  if (depth > 16) return {};
  if (document.is_array()) {
    Json::Array array;
    for (const Document& item : document) array.push_back(from_document(item, depth + 1));
    return array;
  }
  if (document.is_object()) {
    Json::Object object;
    for (auto member = document.begin(); member != document.end(); ++member) {
      object.emplace_back(member.key(), from_document(*member, depth + 1));
    }
    return object;
  }
  if (document.is_string()) return document.get<std::string>();
  if (document.is_boolean()) return document.get<bool>();
  if (document.is_number_unsigned()) return document.get<std::uint64_t>();
  if (document.is_number_integer()) return document.get<std::int64_t>();
  return document.is_number() ? Json{document.get<double>()} : Json{};
}

}  // namespace

Json::Json(Array array) : value{std::move(array)} {}
Json::Json(Object object) : value{std::move(object)} {}

void print_json(const Json& json) {
  const Document document = std::visit(ToDocument{}, json.value);
  std::puts(document.dump(2, ' ', false, Document::error_handler_t::replace).c_str());
}

Json parse_json(const std::string& text) {
  return from_document(Document::parse(text, nullptr, /*allow_exceptions=*/false));
}

}  // namespace tenon::cli
