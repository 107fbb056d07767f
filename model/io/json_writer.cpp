#include "model/io/json_writer.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ": ";
  after_key_ = true;
  return *this;
}

void JsonWriter::field_if_set(std::string_view name, std::string_view text) {
  if (!text.empty()) field(name, text);
}

void JsonWriter::format(std::string_view name, int version) {
  field("format", name);
  field("version", version);
}

void JsonWriter::value(std::string_view text) {
  raw(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void JsonWriter::value(double number) {
  std::isfinite(number) ? raw(fmt::format("{}", number)) : null();
}

void JsonWriter::raw(std::string_view json) {
  separate();
  text_ += trim(json);
}

std::string JsonWriter::take() {
  FABRICSCOPE_CHECK(levels_.empty());
  text_ += '\n';
  return std::exchange(text_, {});
}

void JsonWriter::open(char bracket) {
  separate();
  text_ += bracket;
  const bool is_inline = !levels_.empty() && (levels_.back().is_array || levels_.back().is_inline);
  levels_.push_back({.is_array = bracket == '[', .is_inline = is_inline, .is_empty = true});
}

void JsonWriter::close(char bracket) {
  const Level level = levels_.back();
  levels_.pop_back();
  if (!level.is_inline && !level.is_empty) text_.append("\n").append(2 * levels_.size(), ' ');
  text_ += bracket;
}

void JsonWriter::separate() {
  if (std::exchange(after_key_, false) || levels_.empty()) return;
  Level& level = levels_.back();
  if (!std::exchange(level.is_empty, false)) text_ += level.is_inline ? ", " : ",";
  if (!level.is_inline) text_.append("\n").append(2 * levels_.size(), ' ');
}

// Line breaks inside strings are escaped, so every one in the text is layout.
std::string single_line(std::string json) {
  std::string line;
  for (const std::string_view piece : split(json, '\n')) {
    if (line.ends_with(',')) line += ' ';
    line += trim(piece);
  }
  json = line + '\n';
  return json;
}

}  // namespace fabricscope
