#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analysis/planning/planner.h"
#include "model/probing/probe_backend.h"

namespace fabricscope {

/// A set of standing probes with their source ports.
struct Binding {
  /// All bound, with ascending ids: the given probes that hold, then the new ones.
  std::vector<PlannedProbe> probes;
  /// Given probes that are not among them.
  std::vector<PlannedProbe> dropped;
  /// Above every id given or used.
  ProbeId next_id = 0;
};

/// Where a bound probe's ports lead now. Nothing for a way that the trace leaves open.
struct TracedProbe {
  std::optional<Path> path;
  std::optional<Path> reply_path;
  /// A trace contradicts the probe's own paths, even if it does not show the new ones.
  bool is_stale = false;
  /// The links that each trace got across: the position of the last hop that answered.
  std::uint32_t reached_count = 0;
  std::uint32_t reply_reached_count = 0;
};

/// Whether a plan's probes must keep their paths.
enum class PlannedPaths {
  kept,
  /// Nobody has seen the plan yet, so a probe may take any path that tells as much, under its id.
  traded,
  /// They are those of a run under way, whose ports stand unless a trace refutes them. It cannot
  /// wait for switches that ration their answers.
  running,
};

/// Finds, by tracing, the source ports that take planned paths. Endpoints match the topology's
/// nodes by name, and hops match its addresses. A pair with one path needs no trace, nor does a
/// sprayed probe. Ends that cannot trace or steer get hashed probes for the rest, and ends whose
/// replies cannot be steered get one-way probes. Cables of a bundle count as one.
class Binder {
 public:
  /// `options` govern re-planning. The backend must outlive this object.
  Binder(Fabric fabric, ProbeBackend& backend, PlanOptions options = {});
  ~Binder();
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;

  /// Binds a plan before its first round, and re-plans around what cannot be bound. Ports that the
  /// plan holds already are tried first. From here on, re-planning uses only this plan's endpoints
  /// and stops at its rank, so that a plan that was limited on purpose stays so.
  Binding bind_plan(const Plan& plan, PlannedPaths paths = PlannedPaths::kept);

  /// Re-traces bound probes after a change, and plans locally around the outage, which replaces
  /// any earlier one. A probe whose paths or ports must change is dropped, and what replaces it
  /// gets a new id from `next_id` on. An empty outage wins back what has recovered.
  Binding replan(std::span<const PlannedProbe> standing, const Outage& outage, ProbeId next_id);

  /// Sets the ports of each probe, one-way or not, that can be bound, and clears those of the
  /// rest. Earlier traces are remembered, so a path that was seen before costs none.
  void bind(std::span<PlannedProbe> probes);

  /// Traces bound, pinned probes afresh. What was remembered of a pair is forgotten if it proves
  /// stale.
  std::vector<TracedProbe> retrace(std::span<const PlannedProbe> probes);

  /// Up to 8 source ports that are known to take a one-way path. This sends no trace.
  std::vector<SourcePort> spare_ports(const Path& path) const;

  /// Ports that the source of a path can send from, wherever they lead.
  std::vector<SourcePort> any_ports(const Path& path, std::size_t limit) const;

  /// Whether an endpoint's agent failed to trace, so that a path from it binds nowhere.
  bool is_mute(NodeId endpoint) const;

  /// Gives a new probe the footprint that it has on this fabric and backend.
  void label(PlannedProbe& probe) const;

  /// Up to `count` short, distinct, unbound follow-up probes whose requests cross an arc and that
  /// differ elsewhere as far as the fabric allows. They avoid the outage. The caller gives the ids.
  std::vector<PlannedProbe> probes_across(ArcId arc, std::uint32_t count);

  /// What to hand to the backend for a bound probe.
  Probe probe_for(const PlannedProbe& probe, std::uint32_t packet_count) const;

  /// Traces sent so far.
  std::uint64_t trace_count() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace fabricscope
