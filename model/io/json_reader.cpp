#include "model/io/json_reader.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/basics/text.h"
#include "model/io/json_tree.h"

namespace fabricscope {

struct JsonValue::Document {
  Document(std::string file, std::string path, nlohmann::json tree)
      : file_name(std::move(file)), root_path(std::move(path)), root(std::move(tree)) {}

  std::string file_name;
  /// Where the root stands in its file, for a streamed item.
  std::string root_path;
  nlohmann::json root;
};

JsonValue JsonValue::parse(const TextFile& file) { return parse_head(file, {}); }

JsonValue JsonValue::parse_head(const TextFile& file, std::span<const std::string_view> last_keys) {
  const auto document =
      std::make_shared<Document>(file.name, "", parse_json_tree(file, {}, last_keys));
  return {document, &document->root};
}

JsonValue JsonValue::parse_streaming(const TextFile& file, std::string_view key,
                                     const std::function<void(const JsonValue&)>& consume) {
  const Stream stream{key, consume};
  return parse_streaming(file, {&stream, 1});
}

JsonValue JsonValue::parse_streaming(const TextFile& file, std::span<const Stream> streams) {
  std::vector<JsonItemSink> sinks;
  for (const Stream& stream : streams)
    sinks.push_back({stream.first, [&](nlohmann::json&& item, std::size_t index) {
                       const auto document = std::make_shared<Document>(
                           file.name, fmt::format("{}[{}]", stream.first, index), std::move(item));
                       stream.second({document, &document->root});
                     }});
  const auto document = std::make_shared<Document>(file.name, "", parse_json_tree(file, sinks));
  return {document, &document->root};
}

bool JsonValue::is_null() const { return value_->is_null(); }
bool JsonValue::is_object() const { return value_->is_object(); }
bool JsonValue::is_array() const { return value_->is_array(); }
bool JsonValue::is_string() const { return value_->is_string(); }
bool JsonValue::is_number() const { return value_->is_number(); }

JsonValue JsonValue::at(std::string_view key) const {
  if (auto member = find(key)) return *std::move(member);
  fail(fmt::format("the key '{}' is missing", key));
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  if (!is_object()) fail_type("an object");
  const auto member = value_->find(key);
  if (member == value_->end() || member->is_null()) return std::nullopt;
  return JsonValue(document_, &*member);
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::members() const {
  if (!is_object()) fail_type("an object");
  std::vector<std::pair<std::string, JsonValue>> result;
  for (auto member = value_->begin(); member != value_->end(); ++member)
    result.emplace_back(member.key(), JsonValue(document_, &*member));
  return result;
}

std::vector<JsonValue> JsonValue::items() const {
  if (!is_array()) fail_type("an array");
  std::vector<JsonValue> result;
  result.reserve(value_->size());
  for (const nlohmann::json& item : *value_) result.push_back({document_, &item});
  return result;
}

void JsonValue::allow_keys(std::span<const std::string_view> keys) const {
  if (!is_object()) fail_type("an object");
  for (auto member = value_->begin(); member != value_->end(); ++member)
    if (std::find(keys.begin(), keys.end(), member.key()) == keys.end())
      fail(fmt::format("unknown key {}; {}", quote(member.key()), suggest(member.key(), keys)));
}

int JsonValue::check_format(std::string_view format, int newest_version) const {
  if (const auto name = find("format"); name && name->string() != format)
    name->fail(
        fmt::format("this file is {}, but '{}' is needed here", quote(name->string()), format));
  const auto version = find("version");
  const auto number = static_cast<int>(version ? version->integer(1, INT32_MAX) : 1);
  if (number > newest_version)
    version->fail(
        fmt::format("version {} is newer than version {}, which this release reads; "
                    "upgrade fabricscope",
                    number, newest_version));
  return number;
}

bool JsonValue::boolean() const {
  if (!value_->is_boolean()) fail_type("true or false");
  return value_->get<bool>();
}

std::string JsonValue::string() const {
  if (!is_string()) fail_type("a string");
  return value_->get<std::string>();
}

std::string JsonValue::text() const { return is_number() ? dump() : string(); }

double JsonValue::number(double low, double high) const {
  const auto value = is_number()   ? value_->get<double>()
                     : is_string() ? parse_number(string())
                                   : std::nullopt;
  if (!value || *value < low || *value > high)
    fail_type(fmt::format("a number from {:g} to {:g}", low, high));
  return *value;
}

std::int64_t JsonValue::integer(std::int64_t low, std::int64_t high) const {
  std::optional<std::int64_t> value;
  if (value_->is_number_unsigned() && value_->get<std::uint64_t>() <= INT64_MAX)
    value = value_->get<std::int64_t>();
  else if (is_number() || is_string())
    value = parse_integer(text());
  if (!value || *value < low || *value > high)
    fail_type(fmt::format("a whole number from {} to {}", low, high));
  return *value;
}

Duration JsonValue::nanoseconds() const { return from_ns(number(0, 1e15)); }

std::uint64_t JsonValue::size_bytes() const {
  if (!is_number() && !is_string()) fail_type("a size such as 4096 or \"2MB\"");
  return located([&] { return parse_size_bytes(text()); });
}

std::size_t JsonValue::choice(std::span<const std::string_view> choices) const {
  const std::string word = to_lower(trim(string()));
  for (std::size_t index = 0; index < choices.size(); ++index)
    if (to_lower(choices[index]) == word) return index;
  fail(fmt::format("unknown value {}; {}", quote(string()), suggest(word, choices)));
}

std::string JsonValue::text_or(std::string_view key, std::string_view fallback) const {
  const auto member = find(key);
  return member ? member->text() : std::string(fallback);
}

JsonValue JsonValue::with(std::string_view pointer, std::string_view json) const {
  const auto document = std::make_shared<Document>(file_name(), "", *value_);
  try {
    document->root[nlohmann::json::json_pointer(std::string(pointer))] =
        parse_json_tree({std::string(pointer), std::string(json)});
  } catch (const nlohmann::json::exception&) {
    fail("there is no place " + quote(pointer) + " to set");
  }
  return {document, &document->root};
}

std::string JsonValue::dump() const { return value_->dump(); }

const std::string& JsonValue::file_name() const { return document_->file_name; }

// Values carry no path: it is searched for here, so that only a message pays for it.
std::string JsonValue::place() const {
  std::string path = document_->root_path + json_path(document_->root, value_).value_or("");
  if (path.starts_with('.')) path.erase(0, 1);
  return path.empty() ? file_name() : file_name() + ": " + path;
}

void JsonValue::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place(), cause));
}

void JsonValue::fail_type(std::string_view expected) const {
  const std::string found = value_->is_structured() ? fmt::format("an {}", value_->type_name())
                            : is_string()           ? "the text " + quote(string())
                                                    : dump();
  fail(fmt::format("expected {}, found {}", expected, found));
}

}  // namespace fabricscope
