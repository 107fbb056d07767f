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
  /// To the destination's interface in `last_plane`. Only at layer 2 may that be another plane.
  Trace trace(const FlowKey& key, PlaneId last_plane);

 private:
  struct TokenBucket {
    double token_count;
    Duration filled_at;
  };

  bool is_layer_2() const { return !state_.healthy().paths->can_be_traced(); }
  /// Lets the last switch of path_ deliver in another plane, or not at all where it has no link
  /// there.
  void change_plane(NodeId dst, PlaneId plane);
  /// Whether one packet gets to the end of the first `hop_count` arcs of path_, or back from there.
  bool reaches(const FlowKey& key, std::size_t hop_count, Random& random);
  bool answer_returns(const FlowKey& key, std::size_t hop_count, Random& random);
  bool sends_answer(NodeId node, Random& random);

  const World& world_;
  FabricState& state_;
  TracingOptions options_;
  std::uint64_t seed_;
  bool destination_answers_;
  std::vector<TokenBucket> buckets_;
  std::uint64_t trace_count_ = 0;
  Path path_;
};

}  // namespace fabricscope
