#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/graph/ids.h"

namespace fabricscope {

/// How often a plan is sent, which decides its bandwidth and the loss that it can see.
struct ProbeSchedule {
  std::uint32_t packets_per_probe = 100;
  double round_interval_ms = 1000;
  /// Without the frame's overhead. Absent: the fabric's MTU.
  std::optional<std::uint32_t> probe_bytes;
};

struct EndpointLoad {
  NodeId endpoint = 0;
  std::uint32_t send_count = 0;
  std::uint32_t answer_count = 0;
};

/// Links that no probe crosses once a host is lost, apart from the host's own.
struct BlindSpot {
  /// A server, or an endpoint that belongs to none.
  std::string host;
  std::vector<LinkId> links;
};

/// What a set of probes proves about a fabric. Each link is covered, unverified or uncovered.
struct Coverage {
  std::uint32_t link_count = 0;
  std::uint64_t probe_count = 0;
  /// Probes that are sprayed or hashed, and those of them that are hashed.
  std::uint64_t unpinned_count = 0;
  std::uint64_t hashed_count = 0;
  std::uint32_t covered_count = 0;
  /// Covered links whose own value the probes determine.
  std::uint32_t identifiable_count = 0;
  /// Covered links that are in no ambiguous group.
  std::uint32_t localizable_count = 0;
  /// A bundle of cables is one column of the probe matrix.
  std::uint32_t rank = 0;
  /// The rank of all routable probes.
  std::uint32_t max_rank = 0;

  std::vector<LinkId> uncovered;
  /// Directions that no probe can be shown to cross, those of uncovered links included.
  std::vector<ArcId> uncovered_directions;
  /// Links that probes may cross, though none can be shown to.
  std::vector<LinkId> unverified;
  /// Covered links whose own value is not determined.
  std::vector<LinkId> unidentifiable;
  /// Links that lie in the footprints of exactly the same probes.
  std::vector<std::vector<LinkId>> ambiguous_groups;

  std::uint32_t max_sends_per_endpoint = 0;
  /// One for each endpoint, in the order of their ids.
  std::vector<EndpointLoad> loads;
  /// The worst first.
  std::vector<BlindSpot> blind_spots;
  /// The largest standard error of an identifiable link's one-way value, when each probe's result
  /// has an independent error of 1. Exact where probe_count equals rank, else an upper bound.
  std::optional<double> noise_gain;

  ProbeSchedule schedule;
  /// Requests and replies of all endpoints together, on the wire.
  double total_bandwidth_bps = 0;
  /// On the busiest link direction.
  double max_link_bandwidth_bps = 0;
  /// The smallest rate that loses a packet in 95% of rounds, on the least probed direction among
  /// those that are crossed.
  std::optional<double> min_detectable_loss_rate;
};

/// A customary way to probe, as it does on the same fabric.
struct PlanComparison {
  /// `full-mesh`, `pingmesh` or `ring`; `given` or `minimal` for the plans that they are set
  /// beside.
  std::string name;
  std::uint64_t probe_count = 0;
  std::uint32_t max_sends_per_endpoint = 0;
  std::uint32_t covered_count = 0;
  std::uint32_t identifiable_count = 0;
  std::uint32_t localizable_count = 0;
  std::uint32_t rank = 0;
  double total_bandwidth_bps = 0;
  /// Only some of the probes were evaluated, so the rank and the link counts are lower bounds.
  bool is_lower_bound = false;
};

}  // namespace fabricscope
