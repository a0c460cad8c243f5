/// \file
/// A JSON value. It keeps nlohmann-json, which is slow to compile, in one source file.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tenon::cli {

/// `Json::Object{{"id", "cpu:0"}, {"sizes", Json::Array{1, 2}}}`. Members keep their order.
struct Json {
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json() = default;
  Json(bool truth) : value{truth} {}
  Json(std::signed_integral auto number) : value{std::int64_t{number}} {}
  Json(std::unsigned_integral auto number) : value{std::uint64_t{number}} {}
  Json(double number) : value{number} {}
  Json(const char* text) : value{std::string{text}} {}
  Json(std::string text) : value{std::move(text)} {}
  Json(Array array);
  Json(Object object);

  std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string, Array,
               Object>
      value;
};

/// Writes `json` to standard output. Bytes that are not UTF-8 become U+FFFD.
void print_json(const Json& json);

/// Null if `text` is not JSON. What is nested more than 16 deep becomes null too.
Json parse_json(const std::string& text);

}  // namespace tenon::cli
