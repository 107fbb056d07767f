#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hw/cluster/cluster.h"
#include "hw/metrics/metrics.h"
#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"

namespace fabricscope {

struct MonitoringState {
  const Topology& topology;
  const Diagnosis& diagnosis;
  /// The open ones.
  std::span<const Finding> findings;
  /// Empty without a history.
  std::span<const std::optional<double>> baseline_delays_ns;
  std::span<const hw::ClusterHost> hosts;
  std::vector<bool> agents_up;
  std::uint32_t round = 0;
  Instant time{};
  Duration round_length{};
  Duration round_interval{};
  std::uint64_t overrun_count = 0;
  std::uint64_t change_count = 0;
  /// Absent where no switch counters are asked for.
  std::optional<std::size_t> switch_port_count;
};

/// A few series for each link, host and open finding, and none for a pair of endpoints.
std::vector<hw::Metric> monitoring_metrics(const MonitoringState& state);

}  // namespace fabricscope
