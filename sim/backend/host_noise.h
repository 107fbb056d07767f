#pragma once

#include <cmath>
#include <vector>

#include "model/basics/random.h"
#include "sim/backend/sim_options.h"

namespace fabricscope {

/// What one host adds to the packets of one batch.
struct HostDelay {
  struct Stall {
    Duration from;
    Duration until;
  };

  double scale_ns = 0;
  double drift_ns = 0;
  /// Those that overlap the batch, in order and apart.
  std::vector<Stall> stalls;

  double draw_ns(Duration sent_at, Random& random) const {
    // A Lomax distribution of shape 2: median 0.41 and P99 9 times the scale, and no variance.
    const double delay_ns = drift_ns + scale_ns * (1 / std::sqrt(1 - random.uniform()) - 1);
    return stalls.empty() ? delay_ns : delay_ns + stall_ns(sent_at);
  }
  /// What is left of a stall that a packet meets.
  double stall_ns(Duration sent_at) const;
  Duration longest_stall() const;
};

/// The timing noise of hosts. Endpoints of one server share their host's speed and its stalls.
class HostNoise {
 public:
  HostNoise(const Topology& topology, const NoiseOptions& options, std::uint64_t seed);

  /// Batches do not overlap.
  void begin_batch(Duration start, Duration length);
  /// Valid until the next batch.
  const HostDelay& of(NodeId endpoint);

 private:
  struct Host {
    std::uint64_t batch = 0;
    HostDelay delay;
  };

  void draw_stalls(std::uint64_t seed, std::vector<HostDelay::Stall>& stalls) const;

  NoiseOptions options_;
  std::uint64_t seed_;
  /// Each endpoint's host goes by the first endpoint in its server.
  std::vector<NodeId> host_ids_;
  std::vector<Host> hosts_;
  std::uint64_t batch_ = 0;
  Duration start_{};
  Duration end_{};
};

}  // namespace fabricscope
