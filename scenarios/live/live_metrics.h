#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hw/cluster/cluster.h"
#include "hw/metrics/metrics_server.h"
#include "model/probing/diagnosis.h"

namespace fabricscope {

struct MonitoringState {
  const Diagnosis& diagnosis;
  std::span<const Finding> findings;
  /// Empty without a history.
  std::span<const std::optional<double>> baseline_delays_ns;
  std::span<const hw::ClusterHost> hosts;
  std::vector<bool> agents_up;
  std::uint32_t round = 0;
  Instant time{};
};

/// A few series for each link, host and open finding, and none for a pair of endpoints.
std::vector<hw::Metric> monitoring_metrics(const MonitoringState& state);

}  // namespace fabricscope
