#include "analysis/diagnosis/detector/estimates.h"

#include <algorithm>
#include <cmath>

#include "analysis/diagnosis/detector/finding_of.h"
#include "model/basics/quantile.h"

namespace fabricscope::diagnosing {
namespace {

bool is_in_use(const PathTrack& track, Tick now) { return track.last_seen + 8 > now; }

double to_tenths(double ns) { return std::round(ns * 10) / 10; }

void estimate_delays(const Sites& sites, const DelayDetector& delay,
                     std::vector<LinkEstimate>& links) {
  const std::vector<PathTrack>& tracks = delay.tracks().all();
  std::vector<std::uint32_t> rows;
  std::vector<double> times_ns;
  std::vector<double> errors_ns;
  for (std::uint32_t row = 0; row < tracks.size(); ++row) {
    const PathTrack& track = tracks[row];
    const std::optional<double> time_ns = track.typical(&PathTrack::Sample::p50_ns);
    if (!time_ns || !is_in_use(track, delay.evidence().now())) continue;
    rows.push_back(row);
    times_ns.push_back(*time_ns);
    const auto count = static_cast<double>(std::min<std::size_t>(track.sample_count, 5));
    errors_ns.push_back(delay.noise_ns(track.samples[0].received) / std::sqrt(count));
  }
  if (rows.empty()) return;
  const LeastSquares& solver = delay.tracks().solver_for(rows);
  const std::vector<double> delays_ns = solver.solve_robustly(times_ns);
  const double error_ns = median(errors_ns);
  for (LinkId link = 0; link < links.size(); ++link) {
    if (!solver.determines(link) || sites.cables(sites.link(sites.of_link(link))).size() > 1)
      continue;
    links[link].delay_ns = to_tenths(delays_ns[link]);
    links[link].delay_error_ns = to_tenths(error_ns * solver.noise_gain(link));
  }
}

/// Losses that no fault accounts for are shared out evenly along their paths.
void estimate_background_loss(const Sites& sites, LossDetector& loss,
                              std::vector<LinkEstimate>& links) {
  const Evidence& evidence = loss.evidence();
  const std::vector<bool> explained = explained_hits(evidence, loss.explanation());
  std::vector<double> lost(sites.count());
  for (std::size_t at = 0; at < explained.size(); ++at) {
    const Hit& hit = evidence.hits()[at];
    if (explained[at]) continue;
    for (const Crossing& crossing : hit.crossings)
      lost[crossing.site] += static_cast<double>(hit.failures) * crossing.count / hit.link_count;
  }
  for (LinkId link = 0; link < links.size(); ++link) {
    const SiteId site = sites.of_link(link);
    const double trials = evidence.exposure(site, evidence.oldest(), evidence.now()).trials;
    if (trials == 0) continue;
    links[link].loss_rate = tidy(lost[site] / trials);
    links[link].loss_rate_error = tidy(std::sqrt(lost[site] + 1) / trials);
  }
}

void enter_fault(const Verdict& verdict, LinkEstimate& link) {
  const double rate = verdict.loss_rate.value_or(0);
  if (verdict.links.size() > 1) {
    link.loss_rate = link.loss_rate_error = std::nullopt;
  } else if (rate > link.loss_rate.value_or(0)) {
    link.loss_rate = tidy(rate);
    link.loss_rate_error = tidy(std::sqrt(rate * (1 - rate) / std::max(verdict.trials, 1.0)));
  }
}

}  // namespace

std::vector<LinkEstimate> estimate_links(const Sites& sites, const DelayDetector& delay,
                                         LossDetector& loss, std::span<const Verdict> verdicts) {
  std::vector<LinkEstimate> links(sites.topology().link_count());
  for (LinkId link = 0; link < links.size(); ++link)
    links[link].name = sites.topology().link(link).name;
  estimate_delays(sites, delay, links);
  estimate_background_loss(sites, loss, links);
  for (const Verdict& verdict : verdicts)
    if (verdict.loss_rate && verdict.is_current && verdict.is_plausible && verdict.existence > 0.5)
      for (const LinkId link : verdict.links) enter_fault(verdict, links[link]);
  return links;
}

std::vector<PathSummary> summarise_paths(const Topology& topology, const DelayDetector& delay) {
  std::vector<PathSummary> paths;
  for (const PathTrack& track : delay.tracks().all()) {
    if (!is_in_use(track, delay.evidence().now())) continue;
    double sent = 0;
    double received = 0;
    for (const PathTrack::Sample& sample : track.samples) {
      sent += sample.sent;
      received += sample.received;
    }
    PathSummary& path = paths.emplace_back(
        PathSummary{track.probe, topology.node(track.src).name, topology.node(track.dst).name});
    if (sent > 0) path.pass_rate = std::round(received / sent * 1e6) / 1e6;
    if (const auto p50 = track.typical(&PathTrack::Sample::p50_ns))
      path.rtt_p50_ns = to_tenths(*p50);
    if (const auto p99 = track.typical(&PathTrack::Sample::p99_ns))
      path.rtt_p99_ns = to_tenths(*p99);
  }
  std::ranges::stable_sort(paths, {}, &PathSummary::probe);
  return paths;
}

}  // namespace fabricscope::diagnosing
