#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/probing/plan.h"
#include "model/routing/path_space.h"

namespace fabricscope {

inline constexpr std::uint32_t max_redundancy = 16;

/// The parts of a fabric that probes must do without.
struct Outage {
  /// Probes follow the routes that converge without these links, and never cross one.
  std::vector<LinkId> down_links;
  /// These neither send nor answer. They still forward.
  std::vector<NodeId> absent_endpoints;
};

struct PlanOptions {
  /// Whatever the plan determines stays determined when one probe fewer than this is lost.
  std::uint32_t redundancy = 1;
  std::optional<std::uint32_t> max_sends_per_endpoint;
  Outage outage;
  /// Breaks ties, and draws the random vector of the rank's proof.
  std::uint64_t seed = 1;
};

struct PlanResult {
  Plan plan;
  /// The proved rank of all probes that are routable despite the outage. The plan has this rank
  /// unless the cap on sends forbids it.
  std::uint32_t reachable_rank = 0;
  /// Whether the cap on sends kept out a probe that the plan would otherwise hold.
  bool is_capped = false;
  /// New probes beyond the rank: for redundancy, for link directions that no other probe crosses,
  /// and to make it likely that each cable of a bundle is crossed.
  std::uint32_t redundant_probe_count = 0;
  std::uint32_t direction_probe_count = 0;
  std::uint32_t bundle_probe_count = 0;
};

/// The fewest probes that determine all that routable probes can, crossing every link direction
/// that they can. Ids count from 0, and no source port is bound.
PlanResult make_plan(const Fabric& fabric, const PlanOptions& options = {});

/// Local re-planning and repair. The result holds the probes of `kept` that the outage spares and
/// the cap allows, unchanged, and then the fewest new ones that complete them, with ids from
/// `next_id`.
PlanResult complete_plan(const Fabric& fabric, std::span<const PlannedProbe> kept, ProbeId next_id,
                         const PlanOptions& options = {});

/// The rank of all routable probes, with proof.
std::uint32_t max_rank(const Fabric& fabric);

}  // namespace fabricscope
