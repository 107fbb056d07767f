#pragma once

#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "model/io/json_reader.h"
#include "model/io/json_writer.h"

namespace fabricscope {

/// One way in which a monitored fabric has come to differ from what was known of it.
struct WiringChange {
  /// `added`, `removed`, `moved` or `readdressed`.
  std::string kind;
  /// The endpoint, where it concerns one.
  std::string node;
  /// For a move, the old links and then the new.
  std::vector<std::string> links;
  std::string summary;
  /// The first round on the new wiring.
  std::uint32_t round = 0;
  Instant time{};
};

/// Nodes and links are the same where their names are. The changes have no round or time yet.
std::vector<WiringChange> wiring_changes(const Topology& before, const Topology& after);

void write_change_members(JsonWriter& json, const WiringChange& change);
WiringChange read_change(const JsonValue& json);

}  // namespace fabricscope
