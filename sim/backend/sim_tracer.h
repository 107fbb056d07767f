#pragma once

#include "model/probing/probe_backend.h"
#include "sim/backend/sim_options.h"
#include "sim/world/world.h"

namespace fabricscope {

/// Traces with one packet for each hop. That packet and its answer, which retraces its links, meet
/// the same faults as probes do.
class SimTracer {
 public:
  SimTracer(World& world, const SimOptions& options);

  /// True where some endpoint has several links in one plane, or one to another endpoint, so that
  /// the last link is not implied.
  bool destination_answers() const { return destination_answers_; }
  bool can_trace() const { return options_.traces_layer_2 || !is_layer_2(); }
  /// Only at layer 2 may the destination's interface be in another plane than the source's.
  bool can_trace(const FlowKey& key, PlaneId last_plane) const {
    return can_trace() && key.src != key.dst && (last_plane == key.plane || is_layer_2());
  }
  /// Finds a trace's path, and starts to fetch what following it will need.
  void route(const FlowKey& key, PlaneId last_plane, Path& path);
  Trace follow(const FlowKey& key, std::span<const ArcId> path);

 private:
  struct TokenBucket {
    double token_count;
    Duration filled_at;
  };

  bool is_layer_2() const { return !state_.healthy().paths->can_be_traced(); }
  /// Lets a path's last switch deliver in another plane, or not at all where it has no link there.
  void change_plane(Path& path, NodeId dst, PlaneId plane) const;
  /// Whether one packet gets to the end of the first `hop_count` arcs of a path, or back from
  /// there.
  bool reaches(const FlowKey& key, std::span<const ArcId> path, std::size_t hop_count,
               Random& random);
  bool answer_returns(const FlowKey& key, std::span<const ArcId> path, std::size_t hop_count,
                      Random& random);
  bool sends_answer(NodeId node, Random& random);

  const World& world_;
  FabricState& state_;
  TracingOptions options_;
  std::uint64_t seed_;
  bool destination_answers_;
  std::vector<TokenBucket> buckets_;
  /// What the head of each arc answers from, from the first trace on.
  std::vector<Address> addresses_;
  std::uint64_t trace_count_ = 0;
};

}  // namespace fabricscope
