#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/basics/error.h"
#include "model/basics/units.h"
#include "model/io/files.h"

namespace fabricscope {

/// A value in a JSON document that knows its place. Every failure is an InputError of the form
/// `FILE: faults[1].link: cause`. It keeps its document alive and is cheap to copy.
class JsonValue {
 public:
  /// Accepts comments. Refuses repeated keys and nesting deeper than 64.
  static JsonValue parse(const TextFile& file);
  static JsonValue read(const std::string& path) { return parse(read_text_file(path)); }
  /// Like parse, but hands each item of the top-level array `key` to `consume` as it is read and
  /// leaves that array empty, so that a huge file never becomes a huge tree.
  static JsonValue parse_streaming(const TextFile& file, std::string_view key,
                                   const std::function<void(const JsonValue&)>& consume);
  /// An array to stream: a top-level key, or two keys such as `topology.links`.
  using Stream = std::pair<std::string_view, std::function<void(const JsonValue&)>>;
  static JsonValue parse_streaming(const TextFile& file, std::span<const Stream> streams);
  /// Parses only up to the first of these top-level keys, which gets the value true. That tells
  /// what a file is before the cost of reading it.
  static JsonValue parse_head(const TextFile& file, std::span<const std::string_view> last_keys);

  bool is_null() const;
  bool is_object() const;
  bool is_array() const;
  bool is_string() const;
  bool is_number() const;

  /// A required member.
  JsonValue at(std::string_view key) const;
  /// An optional member; null counts as absent.
  std::optional<JsonValue> find(std::string_view key) const;
  /// Sorted by key.
  std::vector<std::pair<std::string, JsonValue>> members() const;
  std::vector<JsonValue> items() const;
  /// Refuses any other key, and suggests the nearest valid one.
  void allow_keys(std::span<const std::string_view> keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const {
    allow_keys(std::span(keys.begin(), keys.size()));
  }
  /// Checks `format` and `version` where present. Returns the version, 1 by default.
  int check_format(std::string_view format, int newest_version = 1) const;

  bool boolean() const;
  std::string string() const;
  /// A string, or a number as text: ids are written both ways.
  std::string text() const;
  /// Numbers may be written as strings. Both bounds are inclusive.
  double number(double low, double high) const;
  std::int64_t integer(std::int64_t low, std::int64_t high) const;
  std::uint32_t count(std::uint32_t low = 0, std::uint32_t high = UINT32_MAX) const {
    return static_cast<std::uint32_t>(integer(low, high));
  }
  /// A number of nanoseconds, from 0 to 1e15.
  Duration nanoseconds() const;
  /// A number of bytes, or text such as `2MB`.
  std::uint64_t size_bytes() const;
  /// The index of this string among the choices, in any letter case.
  std::size_t choice(std::span<const std::string_view> choices) const;
  std::string text_or(std::string_view key, std::string_view fallback = {}) const;

  /// A copy with the value at a JSON pointer, such as `/noise/jitter_ns`, set to the text `json`.
  JsonValue with(std::string_view pointer, std::string_view json) const;
  /// Compact JSON text.
  std::string dump() const;

  const std::string& file_name() const;
  /// `FILE: faults[1].link`.
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;
  /// Runs `step`, and puts this value's place before any InputError that it throws.
  template <typename Step>
  auto located(const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

 private:
  struct Document;
  JsonValue(std::shared_ptr<const Document> document, const nlohmann::json* value)
      : document_(std::move(document)), value_(value) {}
  [[noreturn]] void fail_type(std::string_view expected) const;

  std::shared_ptr<const Document> document_;
  const nlohmann::json* value_;
};

}  // namespace fabricscope
