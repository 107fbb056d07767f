#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "cli/framework/command.h"
#include "model/basics/units.h"
#include "sim/traffic/patterns/pattern.h"
#include "sim/world/world_options.h"

namespace fabricscope {

/// `--sharing` and `--tolerance`.
struct SharingFlags {
  std::string model = "fast";
  std::optional<double> tolerance;

  void add_to(Command& command) {
    command
        .text("--sharing", model, "How flows share links: our model, or SimGrid's as a reference")
        .choices({sharing_kind_names.begin(), sharing_kind_names.end()});
    command.number("--tolerance", tolerance, 0, max_tolerance,
                   "The relative error that the fast model may trade for speed; 0 is exact "
                   "(default 0.01)");
  }

  SharingOptions options() const {
    const auto index = std::ranges::find(sharing_kind_names, model) - sharing_kind_names.begin();
    return sharing_options(static_cast<SharingKind>(index), tolerance, "--");
  }
};

/// An option that takes a message size, into an integer or an optional one.
template <typename Size>
Option add_size_option(Command& command, const std::string& name, Size& target,
                       const std::string& help) {
  const auto store = [&target](const std::string& text) {
    target = checked_message_bytes(parse_size_bytes(text));
  };
  return command.parsed(name, store, help).shown_as("SIZE");
}

}  // namespace fabricscope
