#pragma once

#include <string>
#include <vector>

#include "sim/traffic/phase_rows.h"
#include "sim/traffic/run/stage.h"

namespace fabricscope {

/// More flows than this are not recorded one by one.
inline constexpr std::uint64_t max_recorded_flow_count = 5'000'000;
/// The hash seeds that a result is tried under, where that is cheap.
inline constexpr std::uint32_t usual_seed_count = 5;

struct TrafficOptions {
  NetworkOptions network;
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
  /// Whether it is a link inside a node, which `port` names. `arc` is then just one that loads it.
  bool is_inner = false;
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
  /// For each link, how long its busier direction is busy.
  std::vector<Duration> link_busy_times;
  std::vector<PhaseRow> phases;
  /// For each phase of the program, where `phases` has a row for each name.
  std::vector<PhaseOutcome> outcomes;
  /// What communication adds to the time of the compute alone.
  std::optional<Duration> exposed_communication;
  /// Whether each exchange was simulated once, and the program put together from those times.
  bool is_composed = false;
  /// The completion times under other hash seeds too, where `try_seeds` has found them.
  std::vector<Duration> completions_by_seed;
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

/// Runs a finished program under the hash seeds after its own, `seed_count` in all. Without a
/// count it tries as many of five as are cheap, and warns where that is none.
void try_seeds(const Fabric& fabric, const TrafficProgram& program, TrafficOptions options,
               std::optional<std::uint32_t> seed_count, TrafficResult& result);

}  // namespace fabricscope
