#include "analysis/assumptions/path_audit.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/diagnosis/probing/prober.h"
#include "analysis/planning/probe_space.h"
#include "model/basics/quantile.h"
#include "model/probing/blame.h"

namespace fabricscope {
namespace {

constexpr std::size_t most_way_count = 6;
constexpr double ports_per_path = 8;
constexpr double most_port_count = 256;
constexpr double screening_packet_count = 8000;
constexpr std::size_t most_twin_count = 7;
/// Equal flows split 16 losses as unevenly as ten to one once in 7,000 times.
constexpr double telling_loss_count = 16;
constexpr double telling_ratio = 10;
constexpr std::uint32_t timed_packet_count = 20;
/// A longer batch starts with this many packets, which show how long the rest would take.
constexpr std::size_t pilot_packet_count = 400;

struct AuditedFlow {
  /// With the path that its trace showed.
  PlannedProbe probe;
  /// Its lost packets, or its least round trip in ns.
  double harm = 0;
};

class Auditor {
 public:
  Auditor(const Fabric& fabric, ProbeBackend& backend, const MonitorOptions& options,
          const Finding& finding, bool is_only_fault, Instant deadline)
      : topology_(*fabric.topology),
        backend_(backend),
        binder_(fabric, backend),
        timing_{.timeout = options.timeout, .seed = options.seed},
        deadline_(deadline),
        finding_(finding),
        is_only_fault_(is_only_fault),
        is_delay_(finding.kind == FindingKind::slow_link) {}

  Audit audit(const Path& way, double odds) {
    if (backend_.now() >= deadline_) return Audit::open;
    std::vector<AuditedFlow> flows = traced_flows(way, odds);
    if (flows.size() < 2) return Audit::open;
    const double loss_rate = std::max(finding_.loss_rate.value_or(1), 1e-4);
    const double count =
        std::clamp(6 / loss_rate, 10.0, screening_packet_count / static_cast<double>(flows.size()));
    measure(flows, count);
    if (flows.empty()) return Audit::open;
    std::ranges::stable_sort(flows, std::greater{}, &AuditedFlow::harm);
    const AuditedFlow worst = flows.front();
    if (is_delay_ ? !is_spared(flows.back(), worst) : worst.harm == 0) return Audit::open;

    // The flows that fared best on the worst one's path are the likeliest to be elsewhere.
    std::vector<AuditedFlow> twins{worst};
    for (auto flow = flows.rbegin(); flow + 1 != flows.rend(); ++flow)
      if (flow->probe.path == worst.probe.path && twins.size() <= most_twin_count)
        twins.push_back(*flow);
    const double longer = std::min(2 * telling_loss_count * count / std::max(worst.harm, 1.0),
                                   screening_packet_count / 2);
    const Audit first = compare(twins, longer);
    if (first == Audit::holds) return judge_ways_round(flows);
    if (first != Audit::fails) return first;
    // The cables of a bundle share one traced path, and need not fare alike.
    if (diagnosing::crosses_bundle(topology_, worst.probe.path))
      return do_others_fare_well(flows) ? Audit::holds : Audit::open;
    return compare(twins, longer) == Audit::fails && keep_their_paths(twins) ? Audit::fails
                                                                             : Audit::open;
  }

 private:
  /// Routes that moved, or a link that went down, since the flows were traced prove nothing.
  bool keep_their_paths(std::span<const AuditedFlow> flows) {
    std::vector<PlannedProbe> probes;
    for (const AuditedFlow& flow : flows)
      probes.emplace_back(diagnosing::one_way_along(topology_, flow.probe.path)).sport =
          flow.probe.sport;
    const std::vector<TracedProbe> traces = binder_.retrace(probes);
    std::size_t cut_count = 0;
    for (std::size_t at = 0; at < probes.size(); ++at) {
      if (traces[at].is_stale) return false;
      cut_count += traces[at].reached_count + 1 < probes[at].path.size() ? 1 : 0;
    }
    // A lossy link also takes some traces.
    return 4 * cut_count <= probes.size();
  }

  bool is_spared(const AuditedFlow& flow, const AuditedFlow& worst) const {
    return is_delay_ ? worst.harm - flow.harm > finding_.extra_delay_ns.value_or(INFINITY) / 2
                     : flow.harm * telling_ratio <= worst.harm;
  }

  /// Where a NIC ignores the source port, all flows of a pair fare alike whatever their traces say.
  /// So only flows that avoid what is blamed, and fare better, confirm it.
  Audit judge_ways_round(std::span<const AuditedFlow> sorted) {
    const auto is_blamed = [&](ArcId arc) { return blames(finding_, topology_, arc); };
    std::vector<double> harms;
    for (const AuditedFlow& flow : sorted)
      if (std::ranges::none_of(flow.probe.path, is_blamed)) harms.push_back(flow.harm);
    if (harms.empty()) return Audit::open;
    if (is_spared({.harm = median(std::move(harms))}, sorted.front())) return Audit::holds;
    // Times that differ between flows show that the ports matter, and a second fault at work.
    if (is_delay_ || !is_only_fault_) return Audit::open;
    // A second fault may spoil one pair's other paths, but hardly those of the next pair too.
    const PlannedProbe& probe = sorted.front().probe;
    unmoved_pairs_.insert(std::minmax(probe.src, probe.dst));
    return unmoved_pairs_.size() > 1 && keep_their_paths(sorted) ? Audit::fails : Audit::open;
  }

  bool do_others_fare_well(std::span<const AuditedFlow> sorted) const {
    return std::ranges::all_of(sorted, [&](const AuditedFlow& flow) {
      return flow.probe.path == sorted.front().probe.path || is_spared(flow, sorted.front());
    });
  }

  /// A flow whose trace ends early dies where its trace does, and is left out.
  std::vector<AuditedFlow> traced_flows(const Path& way, double odds) {
    std::vector<PlannedProbe> trials;
    const auto port_count =
        static_cast<std::size_t>(std::min(ports_per_path * odds, most_port_count));
    for (const SourcePort port : binder_.any_ports(way, port_count))
      trials.emplace_back(diagnosing::one_way_along(topology_, way)).sport = port;
    const std::vector<TracedProbe> traces = binder_.retrace(trials);
    const std::vector<SourcePort> reply_ports = binder_.any_ports(mirrored(way), 1);
    std::vector<AuditedFlow> flows;
    for (std::size_t at = 0; at < trials.size(); ++at) {
      const std::optional<Path>& path = traces[at].path;
      if (!path || traces[at].reached_count + 1 < path->size()) continue;
      PlannedProbe& probe = flows.emplace_back(AuditedFlow{trials[at]}).probe;
      probe.path = *path;
      // Times need replies. All take one way back, whichever that is.
      if (!is_delay_ || reply_ports.empty()) continue;
      probe.reply_path = mirrored(way);
      probe.reply_sport = reply_ports.front();
    }
    return flows;
  }

  /// Drops the flows that give no result, and all where the time is too short.
  void measure(std::vector<AuditedFlow>& flows, double packet_count) {
    for (AuditedFlow& flow : flows) flow.harm = 0;
    const auto count = is_delay_ ? timed_packet_count : static_cast<std::uint32_t>(packet_count);
    if (is_delay_ || count * flows.size() <= 2 * pilot_packet_count) return add_harm(flows, count);
    const auto first = static_cast<std::uint32_t>(pilot_packet_count / flows.size());
    const Instant start = backend_.now();
    add_harm(flows, first);
    const auto sending =
        backend_.now() - start - std::chrono::ceil<Instant::duration>(timing_.timeout);
    if (backend_.now() + sending * (count - first) / first < deadline_)
      return add_harm(flows, count - first);
    flows.clear();
    deadline_ = start;
  }

  void add_harm(std::vector<AuditedFlow>& flows, std::uint32_t count) {
    std::vector<Probe> trains;
    trains.reserve(flows.size());
    for (const AuditedFlow& flow : flows) trains.push_back(binder_.probe_for(flow.probe, count));
    const std::vector<ProbeResult> results = backend_.run(trains, timing_);
    std::vector<AuditedFlow> measured;
    for (std::size_t at = 0; at < flows.size(); ++at) {
      const ProbeResult& result = results[at];
      const std::optional<Duration> time = result.rtt_min ? result.rtt_min : result.rtt_p50;
      if (result.status != ProbeStatus::ok || result.sent < count || (is_delay_ && !time)) continue;
      measured.push_back({std::move(flows[at].probe),
                          is_delay_ ? to_ns(time.value_or(Duration()))
                                    : flows[at].harm + result.sent - result.answered()});
    }
    flows = std::move(measured);
  }

  Audit compare(std::vector<AuditedFlow> twins, double packet_count) {
    measure(twins, packet_count);
    if (twins.size() < 2) return Audit::open;
    const auto [best, worst] = std::ranges::minmax(twins, {}, &AuditedFlow::harm);
    if (!is_delay_ && worst.harm < telling_loss_count) return Audit::open;
    if (is_spared(best, worst)) return Audit::fails;
    return twins.size() > 3 ? Audit::holds : Audit::open;
  }

  const Topology& topology_;
  ProbeBackend& backend_;
  Binder binder_;
  BatchTiming timing_;
  Instant deadline_;
  const Finding& finding_;
  bool is_only_fault_;
  bool is_delay_;
  std::set<std::pair<NodeId, NodeId>> unmoved_pairs_;
};

bool blames_the_fabric(FindingKind kind) {
  return kind != FindingKind::congestion && kind != FindingKind::pfc &&
         kind != FindingKind::slow_host && kind != FindingKind::agent_down;
}

}  // namespace

Audit audit_paths(const Fabric& fabric, ProbeBackend& backend, const MonitorOptions& options,
                  const Finding& finding, std::span<const PlannedProbe> evidence,
                  bool is_only_fault, Instant deadline) {
  if (!blames_the_fabric(finding.kind)) return Audit::needless;
  const planning::ProbeSpace space(fabric);
  std::vector<Path> ways;
  for (const PlannedProbe& probe : evidence) {
    if (probe.footprint != Footprint::pinned) continue;
    const double odds = std::max(space.odds(probe.path), space.odds(probe.reply_path));
    // No hash can move a probe that has one path.
    if (odds == 1) return Audit::needless;
    for (const Path* way : {&probe.path, &probe.reply_path})
      if (space.odds(*way) > 1 && ways.size() < most_way_count &&
          std::ranges::none_of(ways, [&](const Path& other) {
            return other.front() == way->front() && other.back() == way->back();
          }))
        ways.push_back(*way);
  }
  Auditor auditor(fabric, backend, options, finding, is_only_fault, deadline);
  for (const Path& way : ways)
    if (const Audit audit = auditor.audit(way, space.odds(way)); audit != Audit::open) return audit;
  // Traces alone show a link that they die on, or that routing has left.
  const bool is_outage = finding.kind == FindingKind::down || finding.kind == FindingKind::flap;
  return ways.empty() || is_outage ? Audit::needless : Audit::open;
}

}  // namespace fabricscope
