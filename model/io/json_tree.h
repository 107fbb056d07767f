#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/io/files.h"

namespace fabricscope {

/// Takes the items of one top-level array while it is being parsed.
struct JsonItemSink {
  std::string_view key;
  std::function<void(nlohmann::json&& item, std::size_t index)> consume;
};

/// The parser behind JsonValue. Throws InputError with the line and column or the path.
nlohmann::json parse_json_tree(const TextFile& file, const JsonItemSink* sink);

/// The way from `root` down to `value`, such as `.faults[1].link`.
std::optional<std::string> json_path(const nlohmann::json& root, const nlohmann::json* value);

}  // namespace fabricscope
