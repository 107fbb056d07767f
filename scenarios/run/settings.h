#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/json_reader.h"

namespace fabricscope {

/// A value given for a scenario's key on the command line.
struct Setting {
  /// Such as `rounds`, `noise.jitter_ns`, `faults[0].loss_rate`, or `fabric.leaves` for a spec's
  /// key.
  std::string key;
  /// JSON, or else plain text.
  std::string value;
};

/// Reads `KEY=VALUE`. Throws InputError.
Setting parse_setting(std::string_view text);
/// Reads `KEY=A,B`: one setting for each value. Commas inside brackets and quotes do not separate.
std::vector<Setting> parse_sweep(std::string_view text);

/// The scenario with these keys replaced or added. Throws InputError.
JsonValue with_settings(JsonValue scenario, std::span<const Setting> settings);

}  // namespace fabricscope
