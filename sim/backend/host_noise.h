#pragma once

#include <vector>

#include "model/basics/random.h"
#include "sim/backend/sim_options.h"

namespace fabricscope {

/// What one host adds to the packets of one batch.
struct HostDelay {
  double scale_ns = 0;
  /// The stall that overlaps the batch, if any, from the batch's start.
  double stall_from_ns = 0;
  double stall_until_ns = 0;

  /// For a packet sent this long after the batch's start.
  double draw_ns(double send_ns, Random& random) const;
};

/// The timing noise of hosts. Endpoints of one server share their host's speed and its stalls.
class HostNoise {
 public:
  HostNoise(const Topology& topology, const NoiseOptions& options, std::uint64_t seed);

  HostDelay in_batch(NodeId endpoint, std::uint64_t batch, Duration length) const;

 private:
  NoiseOptions options_;
  std::vector<std::uint64_t> host_seeds_;
};

}  // namespace fabricscope
