#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/planning/probe_space.h"
#include "analysis/planning/send_balancer.h"

namespace fabricscope::planning {

/// A plan while it grows: its probes, and the load that they put on nodes and links.
class Draft {
 public:
  /// Starts with the probes of `kept` that the outage spares and the cap allows.
  Draft(const ProbeSpace& space, std::span<const PlannedProbe> kept, std::uint32_t send_cap);

  /// False if the cap on sends leaves no room.
  bool add(RoundTrip trip);
  /// Evens out the sends, and gives the new probes their ids.
  std::vector<PlannedProbe> finish(ProbeId next_id) &&;

  std::span<const PlannedProbe> probes() const { return probes_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(probes_.size()); }
  /// The indices of the probes whose requests start at, end at or pass through a node.
  std::span<const std::uint32_t> probes_at(NodeId node) const { return probes_at_[node]; }
  /// Of a stand-in.
  std::uint32_t crossing_count(ArcId arc) const { return crossing_counts_[arc]; }
  /// Whether every prober sends as many as it may.
  bool is_full() const { return room_ == 0; }

 private:
  void record(PlannedProbe probe);

  const ProbeSpace& space_;
  std::vector<PlannedProbe> probes_;
  std::size_t kept_count_ = 0;
  std::vector<std::vector<std::uint32_t>> probes_at_;
  std::vector<std::uint32_t> crossing_counts_;
  SendBalancer balancer_;
  std::uint64_t room_ = 0;
};

}  // namespace fabricscope::planning
