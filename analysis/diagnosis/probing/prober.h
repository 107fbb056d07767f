#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "analysis/diagnosis/monitor.h"
#include "analysis/planning/binder.h"

namespace fabricscope::diagnosing {

/// Sends probes within the packet budget, numbers new ones, and keeps the round's record.
class Prober {
 public:
  Prober(Fabric fabric, ProbeBackend& backend, const MonitorOptions& options, ProbeId next_id);

  const Fabric& fabric() const { return fabric_; }
  ProbeBackend& backend() { return backend_; }
  Binder& binder() { return *binder_; }
  std::unique_ptr<Binder> make_binder();
  /// Drops all that earlier traces showed, and reads the endpoints' source ports again.
  void forget_routes();
  std::uint64_t trace_count() const { return earlier_trace_count_ + binder_->trace_count(); }
  /// Binds probes, and makes sure by a fresh trace. Those that fail are left without ports.
  void bind_and_verify(std::span<PlannedProbe> probes);

  void begin_round(std::uint32_t round) { record_ = {.round = round}; }
  RoundRecord& record() { return record_; }
  /// Gives a probe the next id, and enters it in the record.
  void enlist(PlannedProbe& probe);
  ProbeId next_id() const { return next_id_; }
  void skip_ids_below(ProbeId id) { next_id_ = std::max(next_id_, id); }

  /// The packets of each later batch are spread over this long.
  void set_spread(Duration spread) { timing_.spread = spread; }
  /// One measurement for each bound probe, not yet recorded. Trains are cut short where the budget
  /// ends, down to none. A hashed probe's packets are dealt over many source ports.
  std::vector<Measurement> send(std::span<const PlannedProbe> probes,
                                std::span<const std::uint32_t> packet_counts);
  /// The row of a probe that was only traced, and got across this many links.
  Measurement traced(const PlannedProbe& probe, std::size_t link_count) const;
  Measurement unrouted(const PlannedProbe& probe) const;
  std::uint64_t packets_left() const { return packets_left_; }

 private:
  void add_trains(const PlannedProbe& probe, std::uint32_t packet_count,
                  std::vector<Probe>& trains);

  Fabric fabric_;
  std::uint32_t least_contrast_count_;
  ProbeBackend& backend_;
  BatchTiming timing_;
  std::uint64_t seed_;
  std::uint64_t packets_left_;
  ProbeId next_id_;
  std::unique_ptr<Binder> binder_;
  std::uint64_t earlier_trace_count_ = 0;
  RoundRecord record_;
};

inline bool has_ports(const PlannedProbe& probe) {
  return probe.sport && (probe.reply_path.empty() || probe.reply_sport);
}

inline bool crosses_bundle(const Topology& topology, const Path& path) {
  return std::ranges::any_of(
      path, [&](ArcId arc) { return !topology.link(link_of(arc)).bundle.empty(); });
}

/// An unbound follow-up.
inline PlannedProbe one_way_along(const Topology& topology, Path path) {
  const NodeId src = topology.tail(path.front());
  const NodeId dst = topology.head(path.back());
  return {.src = src, .dst = dst, .path = std::move(path), .role = ProbeRole::follow_up};
}

/// Whether the network lost a whole train.
inline bool is_all_lost(const Measurement& measurement) {
  const ProbeResult& result = measurement.result;
  return result.status == ProbeStatus::ok && result.sent > 0 && result.answered() == 0;
}

/// Notes how far the trace of the way that lost everything got, unless it got as far as any can.
void note_trace_end(const PlannedProbe& probe, const TracedProbe& traced, bool destination_answers,
                    Measurement& measurement);

}  // namespace fabricscope::diagnosing
