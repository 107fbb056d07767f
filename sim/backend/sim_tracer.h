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
  Trace trace(const FlowKey& key);

 private:
  struct TokenBucket {
    double token_count;
    Duration filled_at;
  };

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
