#include "scenarios/run/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "topologies/generators/generate.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

std::string json_string(std::string_view text) {
  JsonWriter json;
  json.value(text);
  return json.take();
}

std::string value_as_json(const std::string& value) {
  const bool is_json = parse_number(value) || value == "true" || value == "false" ||
                       value == "null" || value.find_first_of("[{\"") == 0;
  return is_json ? value : json_string(value);
}

/// Refuses a place past the end of a list, which a JSON pointer would pad.
std::string pointer_to(const JsonValue& scenario, std::string key) {
  std::erase(key, ']');
  std::ranges::replace(key, '[', '.');
  std::string pointer;
  std::optional<JsonValue> place = scenario;
  for (const std::string_view step : split(key, '.')) {
    const std::optional<std::int64_t> index = parse_integer(step);
    if (place && place->is_array()) {
      const std::vector<JsonValue> items = place->items();
      if (!index || *index < 0 || *index >= std::ssize(items))
        place->fail(fmt::format("cannot set {}: this list has {}, numbered from 0", quote(step),
                                count_of(items.size(), "item")));
      place = items[*index];
    } else if (index) {
      place.value_or(scenario).fail(fmt::format("cannot set item {}: there is no such list", step));
    } else if (place) {
      place = place->find(step);
    }
    pointer += fmt::format("/{}", step);
  }
  return pointer;
}

std::string fabric_with(const JsonValue& fabric, std::string_view key, std::string_view value) {
  const std::string spec = fabric.string();
  if (!is_spec(spec))
    fabric.fail(fmt::format("cannot set {} in a file; only in a spec", quote(key)));
  return spec_with(spec, key, value);
}

}  // namespace

Setting parse_setting(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0 || equals + 1 == text.size())
    throw InputError(
        fmt::format("{} is not KEY=VALUE, as in faults[0].loss_rate=0.01", quote(text)));
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

std::vector<Setting> parse_sweep(std::string_view text) {
  const Setting all = parse_setting(text);
  std::vector<Setting> settings{{all.key, ""}};
  int depth = 0;
  bool in_quotes = false;
  for (const char letter : all.value) {
    if (letter == '"') in_quotes = !in_quotes;
    if (!in_quotes && (letter == '[' || letter == '{')) ++depth;
    if (!in_quotes && (letter == ']' || letter == '}')) --depth;
    if (letter == ',' && depth == 0 && !in_quotes) {
      settings.push_back({all.key, ""});
    } else {
      settings.back().value += letter;
    }
  }
  for (Setting& setting : settings) {
    setting.value = std::string(trim(setting.value));
    if (setting.value.empty()) throw InputError(fmt::format("{} has an empty value", quote(text)));
  }
  return settings;
}

JsonValue with_settings(JsonValue scenario, std::span<const Setting> settings) {
  constexpr std::string_view spec_prefix = "fabric.";
  for (const auto& [key, value] : settings) {
    if (key.starts_with(spec_prefix)) {
      const std::string spec =
          fabric_with(scenario.at("fabric"), key.substr(spec_prefix.size()), value);
      scenario = scenario.with("/fabric", json_string(spec));
    } else {
      scenario = scenario.with(pointer_to(scenario, key), value_as_json(value));
    }
  }
  return scenario;
}

}  // namespace fabricscope
