#pragma once

#include <optional>

#include "sim/traffic/run/group_order.h"
#include "sim/traffic/run/ledger.h"
#include "sim/world/world.h"

namespace fabricscope::traffic {

struct Composition {
  std::vector<PhaseOutcome> outcomes;
  Duration completion{};
  Duration chain_bound{};
  /// Whether exchanges that overlapped were slowed for the links that they share.
  bool has_shared_links = false;
};

/// Times a program that is too large to simulate whole, in a world that will not change. Each
/// distinct exchange is simulated once with the network to itself, and each of its groups then
/// takes that time wherever the program has it. Exchanges that overlap share their busiest common
/// links as fluids. Fills the ledger. Nothing where some flow cannot finish.
std::optional<Composition> compose(World& world, const TrafficProgram& program, bool in_lockstep,
                                   Ledger& ledger);

}  // namespace fabricscope::traffic
