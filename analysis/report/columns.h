#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string_view>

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

/// Drops the digits of noise, which would take most of a page's bytes.
inline std::optional<double> rounded(std::optional<double> value, int digit_count) {
  if (!value || *value == 0 || !std::isfinite(*value)) return value;
  const double shift = digit_count - 1 - std::floor(std::log10(std::abs(*value)));
  const double scale = std::pow(10.0, std::abs(shift));
  return shift < 0 ? std::round(*value / scale) * scale : std::round(*value * scale) / scale;
}

}  // namespace fabricscope::report
