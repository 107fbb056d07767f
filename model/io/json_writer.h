#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/basics/units.h"

namespace fabricscope {

/// Streams one JSON document in the order written, with each item of a list on one line.
///
///     JsonWriter json;
///     json.object([&] {
///       json.field("link_count", 24);
///       json.key("links").array([&] { for (const auto& link : links) json.value(link.name); });
///     });
class JsonWriter {
 public:
  template <typename Body>
  void object(const Body& body) {
    open('{');
    body();
    close('}');
  }
  template <typename Body>
  void array(const Body& body) {
    open('[');
    body();
    close(']');
  }
  /// An array of one object per item, whose members `body(item)` writes.
  template <typename Items, typename Body>
  void objects(const Items& items, const Body& body) {
    array([&] {
      for (const auto& item : items) object([&] { body(item); });
    });
  }

  JsonWriter& key(std::string_view name);
  template <typename T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }
  /// Leaves the member out where the text is empty.
  void field_if_set(std::string_view name, std::string_view text);
  /// The members `format` and `version`, with which every file starts.
  void format(std::string_view name, int version = 1);

  void null() { raw("null"); }
  void value(bool flag) { raw(flag ? "true" : "false"); }
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  /// Null where not finite.
  void value(double number);
  /// In nanoseconds.
  void value(Duration duration) { value(to_ns(duration)); }
  void value(Instant moment) { value(epoch_ns(moment)); }
  template <std::integral T>
  void value(T number) {
    raw(std::to_string(number));
  }
  template <typename T>
  void value(const std::optional<T>& content) {
    content ? value(*content) : null();
  }
  template <typename T>
  void value(const std::vector<T>& items) {
    array([&] {
      for (const T& item : items) value(item);
    });
  }
  /// A value that is JSON text already.
  void raw(std::string_view json);

  /// The finished document, ending in a newline.
  std::string take();

 private:
  struct Level {
    bool is_array;
    bool is_inline;
    bool is_empty;
  };
  void open(char bracket);
  void close(char bracket);
  void separate();

  std::string text_;
  std::vector<Level> levels_;
  bool after_key_ = false;
};

/// The text of one object whose members `body(json)` writes.
template <typename Body>
std::string json_object(const Body& body) {
  JsonWriter json;
  json.object([&] { body(json); });
  return json.take();
}

/// The same on one line, for JSON lines.
std::string single_line(std::string json);

}  // namespace fabricscope
