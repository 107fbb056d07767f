#pragma once

#include <vector>

#include "sim/traffic/run/ledger.h"
#include "sim/world/world.h"

namespace fabricscope::traffic {

class PhaseRunner;

/// What all the programs that run in one world share.
struct Stage {
  /// With a ledger that keeps records, every step is simulated.
  Stage(World& shared_world, Ledger& shared_ledger)
      : world(shared_world), ledger(shared_ledger), entries(shared_world.engine()) {}

  World& world;
  Ledger& ledger;
  /// The moments at which a phase or a program comes onto the network.
  Agenda entries;

  std::vector<PhaseRunner*> running;
  std::size_t running_list_count = 0;
  /// Counts the times that a phase has begun, ended or gone on to other steps.
  std::uint64_t turn_count = 0;

  /// Of anything that changes what a running phase meets.
  Duration next_change() const {
    return std::min(world.agenda().next_change(), entries.next_change());
  }
  std::uint64_t change_count() const {
    return world.agenda().change_count() + entries.change_count();
  }
  /// Null where no step may stand for its repeats.
  std::unique_ptr<Stretch> record_steps() const {
    return ledger.keeps_records || running_list_count > 0 ? nullptr : world.network().record();
  }
  /// The relative error that skipping may cost. At 0 only what repeats exactly is skipped.
  double tolerance() const {
    const NetworkOptions& network = world.state().options().network;
    return network.is_exact() ? 0 : network.tolerance;
  }
};

}  // namespace fabricscope::traffic
