#include "analysis/report/finding_tally.h"

#include <algorithm>

#include "analysis/diagnosis/detector/passages.h"
#include "analysis/diagnosis/detector/probe_level.h"
#include "analysis/report/columns.h"
#include "model/basics/quantile.h"
#include "model/basics/sort_unique.h"

namespace fabricscope::report {
namespace {

/// A page lists no more of a finding's probes. Its totals are of all.
constexpr std::size_t tally_row_limit = 200;
constexpr diagnosing::Tuning shipped_tuning;

bool is_timed(Symptom symptom) { return symptom == Symptom::delay || symptom == Symptom::rate; }

/// For a finding that ports raised, or another solver: its whole time and its first place.
std::optional<Basis> assumed_basis(const Finding& finding, const Topology& topology) {
  using enum FindingKind;
  const FindingKind kind = finding.kind;
  if (kind == agent_down) return std::nullopt;
  const bool is_slow = finding.extra_delay_ns || kind == slow_link || kind == congestion ||
                       kind == pfc || kind == slow_host;
  Basis basis{is_slow                        ? Symptom::delay
              : kind == down || kind == flap ? Symptom::outage
                                             : Symptom::loss,
              finding.first_round, finding.last_round,
              finding.links.empty() ? "" : finding.links[0],
              finding.links.empty() ? finding.node : finding.direction_from};
  if (const auto node = topology.find_node(finding.node); node && topology.is_endpoint(*node)) {
    basis.node_part = std::ranges::find(node_part_names, "receiver") - node_part_names.begin();
    // The diagnosis knows an endpoint with one link by that link.
    if (const auto arcs = topology.arcs_from(*node); arcs.size() == 1) {
      basis.link = topology.link(link_of(arcs[0])).name;
      basis.node.clear();
    }
  }
  return basis;
}

/// What the diagnosis compares: a probe's level, or how far its large packets lag behind its small.
std::optional<Duration> compared_time(const PlannedProbe& probe, const ProbeResult& result,
                                      Symptom symptom) {
  if (result.status != ProbeStatus::ok) return std::nullopt;
  if (symptom == Symptom::delay)
    return result.rtt_p50 ? std::optional(from_ns(diagnosing::level_ns(probe, result)))
                          : std::nullopt;
  if (!result.contrast || !result.rtt_min) return std::nullopt;
  const Duration gap = result.contrast->rtt_min - *result.rtt_min;
  return result.contrast->extra_bytes > 0 ? gap : -gap;
}

std::optional<double> median_if_any(std::vector<double> values) {
  return values.empty() ? std::nullopt : std::optional(median(std::move(values)));
}

}  // namespace

FindingTally::FindingTally(PlanReach& reach, const ChosenProbes& chosen)
    : reach_(reach), chosen_(chosen), probes_by_link_(reach.plan().topology->link_count()) {
  for (std::size_t index = 0; index < chosen.probes.size(); ++index)
    for (const LinkId link : reach.links(*chosen.probes[index]))
      probes_by_link_[link].push_back(index);
}

std::span<const Measurement* const> FindingTally::rows_in(std::size_t index, Rounds rounds) const {
  const auto round_of = [](const Measurement* row) { return std::int64_t{row->round}; };
  const std::vector<const Measurement*>& rows = chosen_.rows[index];
  const auto first = std::ranges::lower_bound(rows, rounds.first, {}, round_of);
  return {first, std::ranges::upper_bound(first, rows.end(), rounds.last, {}, round_of)};
}

auto FindingTally::count(std::size_t index, Symptom symptom, diagnosing::SiteId site, Rounds rounds)
    -> Counts {
  const PlannedProbe& probe = *chosen_.probes[index];
  Counts counts;
  for (const Measurement* row : rows_in(index, rounds)) {
    counts.unrouted_count += row->result.status == ProbeStatus::no_route ? 1 : 0;
    diagnosing::for_each_passage({&probe, row}, [&](const diagnosing::Passage& passage) {
      const double crossing_count = reach_.crossing_count(probe, passage.way, site);
      const bool is_dead = passage.is_dead(shipped_tuning.loss);
      if (crossing_count == 0 || (symptom == Symptom::loss && is_dead)) return;
      counts.trials += symptom == Symptom::loss ? passage.sent * crossing_count : 1;
      counts.failures += symptom == Symptom::loss ? passage.lost : is_dead ? 1 : 0;
    });
  }
  return counts;
}

std::optional<double> FindingTally::time_ns(std::size_t index, Symptom symptom,
                                            Rounds rounds) const {
  std::vector<double> times_ns;
  for (const Measurement* row : rows_in(index, rounds))
    if (const auto time = compared_time(*chosen_.probes[index], row->result, symptom))
      times_ns.push_back(to_ns(*time));
  return median_if_any(std::move(times_ns));
}

std::optional<double> FindingTally::peers_time_ns(const PlannedProbe& probe, Symptom symptom,
                                                  Rounds rounds) {
  const auto length_of = [](const PlannedProbe& one) {
    return one.path.size() + one.reply_path.size();
  };
  const auto [entry, is_new] =
      peer_times_ns_.try_emplace({symptom, rounds.first, rounds.last, length_of(probe)});
  if (!is_new) return entry->second;
  std::vector<double> times_ns;
  for (std::size_t index = 0; index < chosen_.probes.size(); ++index)
    if (const PlannedProbe& peer = *chosen_.probes[index];
        peer.role == ProbeRole::standing && length_of(peer) == length_of(probe))
      if (const auto time = time_ns(index, symptom, rounds)) times_ns.push_back(*time);
  return entry->second = median_if_any(std::move(times_ns));
}

std::vector<std::size_t> FindingTally::probes_at(diagnosing::SiteId site) const {
  const diagnosing::Sites& sites = reach_.sites();
  if (!sites.is_node(site)) return probes_by_link_[sites.link(site)];
  std::vector<std::size_t> indices;
  for (const ArcId arc : sites.topology().arcs_from(sites.node(site)))
    std::ranges::copy(probes_by_link_[link_of(arc)], std::back_inserter(indices));
  sort_unique(indices);
  return indices;
}

auto FindingTally::rows_of(const Basis& basis, diagnosing::SiteId site, Rounds earlier)
    -> std::vector<Row> {
  const Rounds rounds{basis.first_round, basis.last_round};
  const auto share_lost = [](const Counts& counts) {
    return counts.trials > 0 ? std::optional(counts.failures / counts.trials) : std::nullopt;
  };
  std::vector<Row> rows;
  for (const std::size_t index : probes_at(site)) {
    const PlannedProbe& probe = *chosen_.probes[index];
    Row row{index, reach_.crossing_count(probe, diagnosing::Way::both, site)};
    if (row.crossing_count == 0) continue;
    if (is_timed(basis.symptom)) {
      row.during = time_ns(index, basis.symptom, rounds);
      if (!row.during) continue;
      row.before = time_ns(index, basis.symptom, earlier);
      row.is_against_peers = !row.before;
      if (row.is_against_peers) row.before = peers_time_ns(probe, basis.symptom, rounds);
    } else {
      row.counts = count(index, basis.symptom, site, rounds);
      row.during = share_lost(row.counts);
      row.before = share_lost(count(index, basis.symptom, site, earlier));
      if (!row.during && (basis.symptom == Symptom::loss || row.counts.unrouted_count == 0))
        continue;
    }
    rows.push_back(row);
  }
  return rows;
}

void FindingTally::write(JsonWriter& json, const Finding& finding) {
  const std::optional<Basis> basis =
      finding.basis ? finding.basis : assumed_basis(finding, *reach_.plan().topology);
  const std::optional<diagnosing::SiteId> site = basis ? reach_.sites().find(*basis) : std::nullopt;
  if (!basis || !site) return;
  const std::int64_t start = std::min(finding.first_round, basis->first_round);
  std::vector<Row> rows =
      rows_of(*basis, *site, {start - shipped_tuning.delay.baseline_span_count, start - 1});
  if (rows.empty()) return;
  Counts total;
  std::vector<double> rises_ns;
  std::vector<double> rises_per_crossing_ns;
  const auto rise_of = [&](const Row& row) {
    return is_timed(basis->symptom) && row.before ? row.during.value_or(0) - *row.before : 0;
  };
  for (const Row& row : rows) {
    total.trials += row.counts.trials;
    total.failures += row.counts.failures;
    total.unrouted_count += row.counts.unrouted_count;
    if (!is_timed(basis->symptom) || !row.before) continue;
    rises_ns.push_back(rise_of(row));
    // A host's delay is that of a whole round trip.
    if (finding.kind != FindingKind::slow_host)
      rises_per_crossing_ns.push_back(rise_of(row) / row.crossing_count);
  }
  std::ranges::stable_sort(rows, std::greater{}, [&](const Row& row) {
    return row.counts.failures + row.counts.unrouted_count + rise_of(row);
  });
  const auto write_counts = [&](const Counts& counts) {
    json.field("trials", counts.trials);
    json.field("failures", counts.failures);
    json.field("unrouted_count", counts.unrouted_count);
  };
  json.key("tally").object([&] {
    json.field("symptom", symptom_names.at(static_cast<std::size_t>(basis->symptom)));
    json.field("first_round", basis->first_round);
    json.field("last_round", basis->last_round);
    json.field("from", basis->link.empty() ? "" : basis->node);
    json.field("is_assumed", !finding.basis);
    json.field("probe_count", rows.size());
    write_counts(total);
    json.field("rise_ns", rounded(median_if_any(rises_ns), 4));
    json.field("rise_per_crossing_ns", rounded(median_if_any(rises_per_crossing_ns), 4));
    json.key("rows").objects(std::span(rows).first(std::min(rows.size(), tally_row_limit)),
                             [&](const Row& row) {
                               json.field("index", row.index);
                               json.field("crossing_count", rounded(row.crossing_count, 3));
                               write_counts(row.counts);
                               json.field("before", rounded(row.before, 5));
                               json.field("during", rounded(row.during, 5));
                               json.field("is_against_peers", row.is_against_peers);
                             });
  });
}

}  // namespace fabricscope::report
