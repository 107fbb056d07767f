#include "analysis/diagnosis/detector/peer_baselines.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "analysis/diagnosis/solver/healthy_spread.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {
namespace {

constexpr std::size_t reference_limit = 16;

}  // namespace

PeerBaselines::PeerBaselines(const Context& context)
    : topology_(*context.topology), tuning_(context.tuning.delay) {
  const Topology& topology = topology_;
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

Makeup PeerBaselines::makeup_of(const PlannedProbe& probe, std::span<const LinkTerm> links) const {
  const bool is_one_way = probe.reply_path.empty();
  Makeup makeup{.tiers = (is_one_way ? 1U : 0U) + (probe.footprint == Footprint::pinned ? 0U : 2U)};
  std::map<std::uint64_t, double> tier_counts;
  for (const LinkTerm& term : links) {
    const Makeup& link = links_[term.link];
    tier_counts[link.tiers] += term.count;
    makeup.link_count += term.count;
    makeup.wire_ns += term.count * link.wire_ns;
    makeup.modelled_ns += term.count * link.modelled_ns;
  }
  constexpr double steps_per_link = 16;
  for (const auto& [tier, count] : tier_counts)
    makeup.tiers += tier * static_cast<std::uint64_t>(std::llround(steps_per_link * count));
  makeup.modelled_ns +=
      (makeup.link_count - (is_one_way ? 1 : 2)) * to_ns(topology_.physics().switch_latency);
  return makeup;
}

bool PeerBaselines::is_diverse(std::span<const Member> members) {
  constexpr std::size_t sample_limit = 32;
  const std::size_t stride = 1 + members.size() / sample_limit;
  std::map<LinkId, std::size_t> uses;
  std::size_t count = 0;
  std::size_t most_uses = 0;
  for (std::size_t at = 0; at < members.size(); at += stride, ++count)
    for (const LinkTerm& term : members[at].links)
      most_uses = std::max(most_uses, ++uses[term.link]);
  return count >= most_uses + std::max<std::size_t>(3, count / 4);
}

void PeerBaselines::learn(std::span<const Member> timed) {
  struct Members {
    Makeup makeup;
    std::vector<Member> observations;
    std::vector<double> times_ns;
  };
  std::map<std::uint64_t, Members> groups;
  for (const Member& member : timed) {
    Members& members = groups[member.makeup->tiers];
    members.makeup = *member.makeup;
    members.observations.push_back(member);
    members.times_ns.push_back(member.rtt_ns - member.makeup->wire_ns);
  }
  peers_.clear();
  references_.clear();
  double weighted_deviations = 0;
  double weight = 0;
  for (const auto& [tiers, members] : groups) {
    const double lowest_ns = std::ranges::min(members.times_ns) + members.makeup.wire_ns;
    const Spread spread = healthy_spread(members.times_ns, tuning_.outlier_gap * lowest_ns);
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

Expectation PeerBaselines::expect(const Makeup& makeup) const {
  const double pooled_ns = deviation_ns_ * std::sqrt(makeup.link_count);
  const auto found = peers_.find(makeup.tiers);
  if (found != peers_.end() && found->second.is_diverse) {
    const double rtt_ns = found->second.centre_ns + makeup.wire_ns;
    const double deviation_ns = std::max(found->second.deviation_ns, pooled_ns);
    return {rtt_ns, std::max(tuning_.peer_deviations * deviation_ns, tuning_.peer_margin * rtt_ns)};
  }
  double rtt_ns = bound_from_other_tiers(makeup);
  if (found != peers_.end()) rtt_ns = std::min(rtt_ns, found->second.centre_ns + makeup.wire_ns);
  return {rtt_ns, std::max(tuning_.peer_deviations * pooled_ns, tuning_.scaled_margin * rtt_ns)};
}

}  // namespace fabricscope::diagnosing
