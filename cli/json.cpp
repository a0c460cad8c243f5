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

}  // namespace

Json::Json(Array array) : value{std::move(array)} {}
Json::Json(Object object) : value{std::move(object)} {}

void print_json(const Json& json) {
  const Document document = std::visit(ToDocument{}, json.value);
  std::puts(document.dump(2, ' ', false, Document::error_handler_t::replace).c_str());
}

}  // namespace tenon::cli
