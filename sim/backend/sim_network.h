#pragma once

#include <set>

#include "model/basics/random.h"
#include "sim/backend/bulk_traffic.h"
#include "sim/backend/port_counters.h"
#include "sim/backend/sim_options.h"
#include "sim/faults/fault_timeline.h"
#include "sim/traffic/background.h"

namespace fabricscope {

/// Each use of a simulation's seed has a stream of its own, so that one never shifts another.
enum class SeedStream : std::uint8_t {
  hashes,
  background,
  faults,
  probes,
  hosts,
  traces,
  ports,
  traffic
};

constexpr std::uint64_t stream_seed(std::uint64_t seed, SeedStream stream) {
  return mix(seed, static_cast<std::uint64_t>(stream));
}

/// The simulated fabric as it is at the engine's time: routes, faults, queues and counters.
class SimNetwork final : private EngineModel {
 public:
  SimNetwork(Fabric fabric, const SimOptions& options);
  SimNetwork(const SimNetwork&) = delete;
  SimNetwork& operator=(const SimNetwork&) = delete;
  ~SimNetwork() override;

  const Fabric& fabric() const { return fabric_; }
  const Topology& topology() const { return *fabric_.topology; }
  const Router& router() const { return router_; }
  const FaultState& faults() const { return faults_; }
  const ArcQueue& queue(ArcId arc) const { return queues_[arc]; }
  /// How often a node's agent has gone down.
  std::uint32_t restart_count(NodeId node) const { return restart_counts_[node]; }
  const std::set<LinkId>& congested_links() const { return congested_links_; }
  const std::vector<double>& peak_utilisations() const { return peak_utilisations_; }

  Duration now() const { return engine_.now(); }
  void advance_to(Duration time);
  /// False for congestion on a link that no flows can overload.
  bool can_inject(const Fault& fault) const;
  /// Round 0 starts now.
  void inject(const Fault& fault);
  void start_traffic(const BackgroundTraffic& background);
  /// Says that the packets that follow are spread over this long from now.
  void begin_batch(Duration length) { faults_.cover_span(now(), length); }

  /// How many of a flow's packets survive an arc. Corrupt frames are counted where they arrive.
  std::uint32_t cross(ArcId arc, const FlowKey& key, std::uint32_t packet_count, Random& random);
  /// How many of those that arrived over an arc its far end then forwards or takes in.
  std::uint32_t pass(ArcId arc, const FlowKey& key, std::uint32_t packet_count, Random& random);
  /// What the endpoints have counted up to now and not yet given away.
  PortCounters& counters() { return counters_; }

 private:
  /// Looks at the rates whenever they change, but at most once in sampling_gap_.
  std::optional<Duration> next_event(Duration now) override;
  void advance(Duration) override {}

  /// Made on first use: most runs have no flows.
  BulkTraffic& traffic();
  void on_fault(std::uint64_t id, const Fault& fault, bool begins);
  void count_link_downs(const Fault& fault);
  void reconverge(const std::vector<LinkId>& failed);
  bool are_queues_stale() const;
  /// Counts up to now at the rates last seen, and then looks at the present ones.
  void catch_up();
  void refresh_queues();

  Fabric fabric_;
  std::uint64_t hash_seed_;
  std::uint64_t traffic_seed_;
  Duration round_interval_;
  Duration sampling_gap_;
  Engine engine_;
  FaultState faults_;
  FaultTimeline timeline_;
  std::shared_ptr<const PathSpace> routes_;
  Router router_;
  std::optional<BulkTraffic> traffic_;
  std::deque<BackgroundRunner> backgrounds_;
  /// The failed links that the routes avoid.
  std::vector<LinkId> avoided_;
  /// Links have gone down or come up this often, and the routes reflect this many of the changes.
  std::uint64_t change_count_ = 0;
  std::uint64_t converged_count_ = 0;
  std::vector<double> background_loss_rates_;
  std::vector<std::uint32_t> restart_counts_;
  std::vector<ArcQueue> queues_;
  std::vector<ArcId> queued_arcs_;
  std::set<LinkId> congested_links_;
  std::vector<double> peak_utilisations_;
  PortCounters counters_;
  PortCounters counter_rates_;
  Duration accrued_until_{};
  Duration sampled_at_{};
  bool faults_have_changed_ = false;
};

}  // namespace fabricscope
