#include "analysis/diagnosis/probing/prober.h"

#include <algorithm>
#include <cmath>

#include "analysis/diagnosis/diagnoser.h"
#include "analysis/diagnosis/probing/budget.h"
#include "model/basics/error.h"
#include "model/basics/quantile.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {

namespace {

/// A hashed probe is this many flows, from ports that change with every batch.
constexpr std::uint32_t hashed_flow_count = 16;
constexpr std::size_t hashed_port_count = 256;
/// Where nothing can be traced, tables may keep a dead link for good, and the luck of few flows or
/// ports would look like further faults. Each packet then has a port of its own, from this many.
constexpr std::size_t untraced_port_count = 4096;

/// Counts, the minimum and the mean are exact. Of the quantiles, P50 and P90 are those of the
/// flows' medians, and P99 is the highest.
ProbeResult sum_of_flows(std::span<const ProbeResult> flows) {
  if (flows.size() == 1) return flows[0];
  ProbeResult sum{.delivered = 0, .late = 0};
  std::vector<double> medians_ns;
  double total_ns = 0;
  double timed_count = 0;
  for (const ProbeResult& flow : flows) {
    if (flow.status != ProbeStatus::ok) return flow;
    sum.sent += flow.sent;
    sum.received += flow.received;
    sum.late = sum.late.value_or(0) + flow.late.value_or(0);
    sum.delivered = flow.delivered && sum.delivered
                        ? std::optional(*sum.delivered + *flow.delivered)
                        : std::nullopt;
    if (!flow.rtt_p50) continue;
    medians_ns.push_back(to_ns(*flow.rtt_p50));
    total_ns += to_ns(flow.rtt_mean.value_or(*flow.rtt_p50)) * flow.answered();
    timed_count += flow.answered();
    sum.rtt_p99 = std::max(sum.rtt_p99, flow.rtt_p99);
    if (!sum.rtt_min || flow.rtt_min < sum.rtt_min) sum.rtt_min = flow.rtt_min;
  }
  if (medians_ns.empty()) return sum;
  sum.rtt_p50 = from_ns(quantile(std::span(medians_ns), 0.5));
  sum.rtt_p90 = from_ns(quantile(std::span(medians_ns), 0.9));
  sum.rtt_mean = from_ns(std::round(total_ns / timed_count));
  return sum;
}

}  // namespace

Prober::Prober(Fabric fabric, ProbeBackend& backend, const MonitorOptions& options, ProbeId next_id)
    : fabric_(std::move(fabric)),
      least_contrast_count_(tuning_of(options).rate.least_train),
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

void Prober::add_trains(const PlannedProbe& probe, std::uint32_t packet_count,
                        std::vector<Probe>& trains) {
  Probe train = binder_->probe_for(probe, packet_count);
  if (probe.footprint != Footprint::hashed) {
    train.has_contrast = !train.one_way && packet_count >= least_contrast_count_;
    return trains.push_back(train);
  }
  const bool can_trace = backend_.capabilities().can_trace;
  const std::size_t port_count = can_trace ? hashed_port_count : untraced_port_count;
  const std::vector<SourcePort> ports = binder_->any_ports(probe.path, port_count);
  const std::vector<SourcePort> reply_ports = binder_->any_ports(probe.reply_path, port_count);
  const std::uint64_t first = mix(timing_.seed, probe.id) % port_count;
  const std::uint32_t flow_count =
      can_trace ? std::min(packet_count, hashed_flow_count) : packet_count;
  for (std::uint32_t flow = 0; flow < flow_count; ++flow) {
    if (!ports.empty()) train.sport = ports[(first + flow) % ports.size()];
    if (!reply_ports.empty()) train.reply_sport = reply_ports[(first + flow) % reply_ports.size()];
    train.packet_count = (packet_count + flow) / flow_count;
    trains.push_back(train);
  }
}

std::vector<Measurement> Prober::send(std::span<const PlannedProbe> probes,
                                      std::span<const std::uint32_t> packet_counts) {
  std::vector<Measurement> measurements;
  std::vector<Probe> trains;
  std::vector<std::size_t> owners;
  measurements.reserve(probes.size());
  trains.reserve(probes.size());
  const Instant now = backend_.now();
  for (std::size_t at = 0; at < probes.size(); ++at) {
    measurements.push_back({.round = record_.round, .probe = probes[at].id, .time = now});
    const auto count = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(packet_counts[at], packets_left_ / packet_cost(probes[at], 1)));
    if (count == 0) continue;
    packets_left_ -= packet_cost(probes[at], count);
    add_trains(probes[at], count, trains);
    owners.resize(trains.size(), at);
  }
  if (trains.empty()) return measurements;
  timing_.seed = mix(timing_.seed, record_.round);
  const std::vector<ProbeResult> results = backend_.run(trains, timing_);
  FABRICSCOPE_CHECK(results.size() == trains.size());
  for (std::size_t at = 0, end = 0; at < results.size(); at = end) {
    while (end < results.size() && owners[end] == owners[at]) ++end;
    ProbeResult& result = measurements[owners[at]].result =
        sum_of_flows(std::span(results).subspan(at, end - at));
    // Counts from two hosts can disagree, as when a reply is duplicated.
    result.received = std::min(result.received, result.sent);
    if (result.late) result.late = std::min(*result.late, result.sent - result.received);
    if (result.delivered)
      result.delivered = std::clamp(*result.delivered, result.answered(), result.sent);
  }
  return measurements;
}

Measurement Prober::traced(const PlannedProbe& probe, std::size_t link_count) const {
  return {record_.round, probe.id, backend_.now(), {}, static_cast<std::uint32_t>(link_count)};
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
