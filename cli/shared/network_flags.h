#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "cli/framework/command.h"
#include "model/basics/units.h"
#include "sim/traffic/patterns/pattern.h"
#include "sim/world/transport_file.h"
#include "sim/world/world_options.h"

namespace fabricscope {

/// `--model`, `--transport`, `--sharing` and `--tolerance`.
struct NetworkFlags {
  std::string model = "flow";
  std::optional<std::string> transport;
  std::string sharing = "fast";
  std::optional<double> tolerance;

  void add_to(Command& command) {
    command.text("--model", model, "Flows at fair rates, or frames through queues")
        .choices({model_kind_names.begin(), model_kind_names.end()});
    command
        .text("--transport", transport,
              "roce, roce-pfc, lossy, c2c or a file (default c2c on SG2262, else roce)")
        .shown_as("NAME");
    command
        .text("--sharing", sharing, "How flows share links: our model, or SimGrid's as a reference")
        .choices({sharing_kind_names.begin(), sharing_kind_names.end()});
    command.number("--tolerance", tolerance, 0, max_tolerance,
                   "The relative error that may be traded for speed; 0 is exact (default 0.01)");
  }

  NetworkOptions options() const {
    const auto index_of = [](const auto& names, const std::string& name) {
      return std::ranges::find(names, name) - names.begin();
    };
    NetworkOptions options = network_options(
        static_cast<ModelKind>(index_of(model_kind_names, model)),
        static_cast<SharingKind>(index_of(sharing_kind_names, sharing)), tolerance, "--");
    if (transport) options.transport = load_transport(*transport, *transport);
    return options;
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
