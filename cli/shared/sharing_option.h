#pragma once

#include <optional>
#include <string>

#include "cli/framework/command.h"
#include "model/basics/error.h"
#include "model/basics/units.h"
#include "sim/sharing/sharing.h"
#include "sim/traffic/patterns/pattern.h"

namespace fabricscope {

/// `--sharing` and `--tolerance`.
struct SharingFlags {
  std::string model = "fast";
  std::optional<double> tolerance;

  void add_to(Command& command) {
    command
        .text("--sharing", model, "How flows share links: our model, or SimGrid's as a reference")
        .choices({"fast", "simgrid"});
    command.number("--tolerance", tolerance, 0, 0.5,
                   "The relative error that the fast model may trade for speed; 0 is exact "
                   "(default 0.01)");
  }

  SharingOptions options() const {
    if (model == "fast") return {SharingKind::fast, tolerance.value_or(SharingOptions().tolerance)};
    if (tolerance > 0.0)
      throw InputError("--sharing simgrid is always exact; remove --tolerance, or set it to 0");
    return {SharingKind::simgrid, 0};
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
