#pragma once

#include <string>
#include <vector>

#include "sim/traffic/run/phase_runner.h"

namespace fabricscope {

/// More flows than this are not recorded one by one.
inline constexpr std::uint64_t max_recorded_flow_count = 5'000'000;

struct TrafficOptions {
  SharingOptions sharing;
  std::uint64_t seed = 1;
  std::vector<Fault> faults;
  /// Fills TrafficResult::flows, for which every repeated step is simulated.
  bool records_flows = false;
  /// Fills TrafficResult::port_samples, under the frame model.
  LinkTracing tracing;
};

/// What one link direction, or one shared port, carried.
struct LinkUse {
  ArcId arc = 0;
  /// `NODE:PORT` where it is a port that several links hold.
  std::string port;
  double wire_bytes = 0;
  /// The time that these take at the rate that faults leave it, and for which it held them up.
  Duration busy{};
};

struct TrafficResult {
  /// Absent where some flow did not finish.
  std::optional<Duration> completion;
  /// No sharing of these routes, and no order of sending within a step, could end sooner.
  std::optional<Duration> bound;
  std::uint64_t flow_count = 0;
  std::uint64_t finished_count = 0;
  /// The others belong to repeated steps, or never started.
  std::uint64_t simulated_count = 0;
  /// Percentiles of the finished flows' durations.
  std::optional<Duration> p50, p90, p99, shortest, longest;
  /// Busiest first, at most ten.
  std::vector<LinkUse> busiest;
  std::vector<PhaseOutcome> phases;
  /// Those that started and stalled. The other unfinished flows wait for these or for a trigger.
  std::vector<StalledFlow> stalled;
  bool has_blurred_flow_times = false;
  /// What the result rests on that the model leaves out, and settings that had no effect.
  std::vector<std::string> warnings;
  std::vector<FlowRecord> flows;
  ModelKind model = ModelKind::flow;
  std::string transport;
  /// Under the frame model.
  std::optional<FrameTotals> frames;
  std::vector<PortSample> port_samples;
};

/// Runs a program until all its flows have arrived or none can move. Throws InputError.
TrafficResult simulate_traffic(const Fabric& fabric, const TrafficProgram& program,
                               const TrafficOptions& options = {});

}  // namespace fabricscope
