#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/io/files.h"

namespace fabricscope {

/// Takes the items of one array while it is being parsed.
struct JsonItemSink {
  /// A top-level key, or two keys joined by a dot.
  std::string_view key;
  std::function<void(nlohmann::json&& item, std::size_t index)> consume;
};

/// The parser behind JsonValue. Throws InputError with the line and column or the path. It stops at
/// the first top-level key that is among `last_keys`.
nlohmann::json parse_json_tree(const TextFile& file, std::span<const JsonItemSink> sinks = {},
                               std::span<const std::string_view> last_keys = {});

/// The way from `root` down to `value`, such as `.faults[1].link`.
std::optional<std::string> json_path(const nlohmann::json& root, const nlohmann::json* value);

}  // namespace fabricscope
