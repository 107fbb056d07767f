#include "analysis/diagnosis/detector/peer_baselines.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "analysis/diagnosis/solver/healthy_spread.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {
namespace {

constexpr double peer_deviations = 6;
/// Margins as a share of the RTT: among true peers, and when scaled from other tiers.
constexpr double peer_margin = 0.08;
constexpr double scaled_margin = 0.5;
constexpr double outlier_gap = 0.3;
constexpr std::size_t reference_limit = 16;

}  // namespace

PeerBaselines::PeerBaselines(const Topology& topology) : topology_(topology) {
  const Physics& physics = topology.physics();
  const auto frame_bits = static_cast<double>(physics.wire_bytes(physics.mtu_bytes)) * 8;
  std::map<std::tuple<std::string_view, double, int, int, int>, std::uint64_t> tiers;
  links_.reserve(topology.link_count());
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    const auto [low, high] = std::minmax(topology.node(link.a).layer, topology.node(link.b).layer);
    const int endpoint_count =
        int{topology.is_endpoint(link.a)} + int{topology.is_endpoint(link.b)};
    const auto tier =
        tiers.try_emplace({link.role, link.rate_gbps, low, high, endpoint_count}, tiers.size());
    const double wire_ns = to_ns(topology.latency(id));
    links_.push_back({.tiers = mix(1, tier.first->second),
                      .wire_ns = wire_ns,
                      .modelled_ns = wire_ns + frame_bits / link.rate_gbps});
  }
}

PeerBaselines::Makeup PeerBaselines::makeup_of(const PlannedProbe& probe) const {
  Makeup makeup{.tiers = probe.reply_path.empty() ? 1U : 0U};
  for (const Path* path : {&probe.path, &probe.reply_path}) {
    if (path->empty()) continue;
    for (const ArcId arc : *path) {
      const Makeup& link = links_[link_of(arc)];
      makeup.tiers += link.tiers;
      makeup.wire_ns += link.wire_ns;
      makeup.modelled_ns += link.modelled_ns;
    }
    const auto length = static_cast<double>(path->size());
    makeup.link_count += length;
    makeup.modelled_ns += (length - 1) * to_ns(topology_.physics().switch_latency);
  }
  return makeup;
}

bool PeerBaselines::is_diverse(std::span<const Observation> members) const {
  constexpr std::size_t sample_limit = 32;
  const std::size_t stride = 1 + members.size() / sample_limit;
  std::map<LinkId, std::size_t> uses;
  std::size_t count = 0;
  std::size_t most_uses = 0;
  for (std::size_t at = 0; at < members.size(); at += stride, ++count) {
    const PlannedProbe& probe = *members[at].probe;
    for (const ArcId arc : probe.path) most_uses = std::max(most_uses, ++uses[link_of(arc)]);
    for (const ArcId arc : probe.reply_path)
      if (std::ranges::find(probe.path, link_of(arc), link_of) == probe.path.end())
        most_uses = std::max(most_uses, ++uses[link_of(arc)]);
  }
  return count >= most_uses + std::max<std::size_t>(3, count / 4);
}

void PeerBaselines::learn(std::span<const Observation> timed) {
  struct Members {
    Makeup makeup;
    std::vector<Observation> observations;
    std::vector<double> times_ns;
  };
  std::map<std::uint64_t, Members> groups;
  for (const Observation& observation : timed) {
    const Makeup makeup = makeup_of(*observation.probe);
    Members& members = groups[makeup.tiers];
    members.makeup = makeup;
    members.observations.push_back(observation);
    members.times_ns.push_back(
        to_ns(observation.measurement->result.rtt_p50.value_or(Duration::zero())) - makeup.wire_ns);
  }
  peers_.clear();
  references_.clear();
  double weighted_deviations = 0;
  double weight = 0;
  for (const auto& [tiers, members] : groups) {
    const double lowest_ns = std::ranges::min(members.times_ns) + members.makeup.wire_ns;
    const Spread spread = healthy_spread(members.times_ns, outlier_gap * lowest_ns);
    const Peers peers{members.makeup, spread.centre, spread.deviation, members.times_ns.size(),
                      is_diverse(members.observations)};
    peers_.emplace(tiers, peers);
    references_.push_back(peers);
    if (!peers.is_diverse) continue;
    const auto count = static_cast<double>(peers.count);
    weighted_deviations += count * spread.deviation / std::sqrt(peers.makeup.link_count);
    weight += count;
  }
  deviation_ns_ = weight > 0 ? weighted_deviations / weight : 0;
  std::ranges::stable_sort(references_, std::greater{}, &Peers::count);
  references_.resize(std::min(references_.size(), reference_limit));
}

/// An RTT is the hosts' share plus the path's, so a path twice as long takes at most twice as long.
double PeerBaselines::bound_from_other_tiers(const Makeup& makeup) const {
  double bound_ns = std::numeric_limits<double>::infinity();
  for (const Peers& peers : references_) {
    const double scale = std::max({1.0, makeup.link_count / peers.makeup.link_count,
                                   makeup.modelled_ns / peers.makeup.modelled_ns});
    bound_ns = std::min(bound_ns, scale * (peers.centre_ns + peers.makeup.wire_ns));
  }
  return bound_ns;
}

Expectation PeerBaselines::expect(const PlannedProbe& probe) const {
  const Makeup makeup = makeup_of(probe);
  const double pooled_ns = deviation_ns_ * std::sqrt(makeup.link_count);
  const auto found = peers_.find(makeup.tiers);
  if (found != peers_.end() && found->second.is_diverse) {
    const double rtt_ns = found->second.centre_ns + makeup.wire_ns;
    const double deviation_ns = std::max(found->second.deviation_ns, pooled_ns);
    return {rtt_ns, std::max(peer_deviations * deviation_ns, peer_margin * rtt_ns)};
  }
  double rtt_ns = bound_from_other_tiers(makeup);
  if (found != peers_.end()) rtt_ns = std::min(rtt_ns, found->second.centre_ns + makeup.wire_ns);
  return {rtt_ns, std::max(peer_deviations * pooled_ns, scaled_margin * rtt_ns)};
}

}  // namespace fabricscope::diagnosing
