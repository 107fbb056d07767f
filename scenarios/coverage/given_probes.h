#pragma once

#include <cstdint>
#include <string>

#include "model/io/plan_file.h"

namespace fabricscope {

/// The probes of a plan file or of a ping list, checked against a fabric.
struct GivenProbes {
  /// A ping whose flow is hashed to an unknown path has none here. Pings are numbered from 0.
  CheckedPlan checked;
  bool is_ping_list = false;
  /// Pings whose paths come from their source ports and a simulated hash, not a real one.
  std::uint64_t simulated_path_count = 0;

  /// Hashed pings, each along one of its ways: the first 100,000, and later ones of new endpoints.
  std::vector<PlannedProbe> hashed_samples;

  /// Without the hashed pings, and with those samples.
  Plan pinned() const;
  Plan with_samples() const;
};

/// Tells the two formats apart by content. `hash_seed` seeds the simulated switches.
/// Throws InputError.
GivenProbes read_given_probes(const std::string& path, const Fabric& fabric,
                              std::uint64_t hash_seed);

}  // namespace fabricscope
