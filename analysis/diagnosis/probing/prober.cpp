#include "analysis/diagnosis/probing/prober.h"

#include <algorithm>

#include "analysis/diagnosis/diagnoser.h"
#include "model/basics/error.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {

Prober::Prober(Fabric fabric, ProbeBackend& backend, const MonitorOptions& options, ProbeId next_id)
    : fabric_(std::move(fabric)),
      backend_(backend),
      timing_{.timeout = options.timeout, .seed = options.seed},
      seed_(options.seed),
      packets_left_(options.packet_budget.value_or(UINT64_MAX)),
      next_id_(next_id),
      binder_(make_binder()) {}

std::unique_ptr<Binder> Prober::make_binder() {
  seed_ = mix(seed_, 1);
  return std::make_unique<Binder>(fabric_, backend_, PlanOptions{.seed = seed_});
}

void Prober::forget_routes() {
  earlier_trace_count_ = trace_count();
  binder_ = make_binder();
}

void Prober::bind_and_verify(std::span<PlannedProbe> probes) {
  binder_->bind(probes);
  // A pair with one path binds without a trace, even where routing has left that path.
  const std::vector<TracedProbe> traced = binder_->retrace(probes);
  for (std::size_t at = 0; at < probes.size(); ++at)
    if (traced[at].is_stale) probes[at].sport = probes[at].reply_sport = std::nullopt;
}

void Prober::enlist(PlannedProbe& probe) {
  probe.id = next_id_++;
  record_.probes.push_back(probe);
}

std::vector<Measurement> Prober::send(std::span<const PlannedProbe> probes,
                                      std::span<const std::uint32_t> packet_counts) {
  std::vector<Measurement> measurements;
  std::vector<Probe> trains;
  std::vector<std::size_t> owners;
  const Instant now = backend_.now();
  for (std::size_t at = 0; at < probes.size(); ++at) {
    measurements.push_back({.round = record_.round, .probe = probes[at].id, .time = now});
    const auto count = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(packet_counts[at], packets_left_ / packet_cost(probes[at], 1)));
    if (count == 0) continue;
    packets_left_ -= packet_cost(probes[at], count);
    trains.push_back(binder_->probe_for(probes[at], count));
    owners.push_back(at);
  }
  if (trains.empty()) return measurements;
  timing_.seed = mix(timing_.seed, record_.round);
  const std::vector<ProbeResult> results = backend_.run(trains, timing_);
  FABRICSCOPE_CHECK(results.size() == trains.size());
  for (std::size_t at = 0; at < results.size(); ++at) {
    ProbeResult& result = measurements[owners[at]].result = results[at];
    // Counts from two hosts can disagree, as when a reply is duplicated.
    result.received = std::min(result.received, result.sent);
    if (result.delivered)
      result.delivered = std::clamp(*result.delivered, result.received, result.sent);
  }
  return measurements;
}

Measurement Prober::unrouted(const PlannedProbe& probe) const {
  return {record_.round, probe.id, backend_.now(), {.status = ProbeStatus::no_route}};
}

void note_trace_end(const PlannedProbe& probe, const TracedProbe& traced, bool destination_answers,
                    Measurement& measurement) {
  const std::optional<std::uint32_t> delivered = measurement.result.delivered;
  if (!is_all_lost(measurement) || !delivered) return;
  const Path& path = *delivered == 0 ? probe.path : probe.reply_path;
  const std::uint32_t reached = *delivered == 0 ? traced.reached_count : traced.reply_reached_count;
  if (reached + (destination_answers ? 0U : 1U) < path.size())
    measurement.traced_link_count = reached;
}

}  // namespace fabricscope::diagnosing
