#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>

#include "model/io/json_reader.h"
#include "model/io/json_writer.h"

namespace fabricscope::report {

/// Writes one array with `cell(item)` for each item. Tables go into a page column by column, which
/// deflates to a fraction of what rows do.
template <typename Items, typename Cell>
void write_column(JsonWriter& json, std::string_view key, const Items& items, const Cell& cell) {
  json.key(key).array([&] {
    for (const auto& item : items) json.value(std::invoke(cell, item));
  });
}

/// The text of a page's data, whose members `body(json)` writes. It is an array around one object,
/// since the writer indents nothing inside an array.
template <typename Body>
std::string page_data(std::string_view kind, const Body& body) {
  JsonWriter json;
  json.array([&] {
    json.object([&] {
      json.field("kind", kind);
      body(json);
    });
  });
  return json.take();
}

/// The items of a list that may be absent.
inline std::vector<JsonValue> list_in(const JsonValue& object, std::string_view key) {
  const auto list = object.find(key);
  return list ? list->items() : std::vector<JsonValue>();
}

/// A number that is not negative, and may be absent.
inline std::optional<double> figure_in(const JsonValue& object, std::string_view key) {
  const auto value = object.find(key);
  if (!value) return std::nullopt;
  return value->number(0, std::numeric_limits<double>::max());
}

/// Copies such numbers, and texts, from a result file.
inline void copy_figures(JsonWriter& json, const JsonValue& object,
                         std::initializer_list<const char*> keys) {
  for (const char* key : keys) json.field(key, figure_in(object, key));
}
inline void copy_texts(JsonWriter& json, const JsonValue& object,
                       std::initializer_list<const char*> keys) {
  for (const char* key : keys) json.field(key, object.text_or(key));
}
inline void copy_warnings(JsonWriter& json, const JsonValue& file) {
  write_column(json, "warnings", list_in(file, "warnings"), &JsonValue::string);
}

/// Drops the digits of noise, which would take most of a page's bytes.
inline std::optional<double> rounded(std::optional<double> value, int digit_count) {
  if (!value || *value == 0 || !std::isfinite(*value)) return value;
  const double shift = digit_count - 1 - std::floor(std::log10(std::abs(*value)));
  const double scale = std::pow(10.0, std::abs(shift));
  return shift < 0 ? std::round(*value / scale) * scale : std::round(*value * scale) / scale;
}

}  // namespace fabricscope::report
