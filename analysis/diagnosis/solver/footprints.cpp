#include "analysis/diagnosis/solver/footprints.h"

#include <algorithm>

#include "analysis/planning/probe_space.h"

namespace fabricscope::diagnosing {
namespace {

/// Bounds the memory of the footprints that are kept.
constexpr std::size_t kept_crossing_limit = 1 << 24;

/// Makes one of the neighbours that are of the same site.
void merge_neighbours(std::vector<Crossing>& crossings, bool are_of_one_way) {
  std::size_t kept = 0;
  for (const Crossing& crossing : crossings) {
    if (kept == 0 || crossings[kept - 1].site != crossing.site) {
      crossings[kept++] = crossing;
      continue;
    }
    Crossing& whole = crossings[kept - 1];
    whole.count += crossing.count;
    whole.chance = are_of_one_way ? whole.count : std::max(whole.chance, crossing.chance);
  }
  crossings.resize(kept);
}

}  // namespace

Footprints::Footprints(Fabric fabric, const Sites& sites)
    : fabric_(std::move(fabric)), sites_(sites) {}

Footprints::~Footprints() = default;

void Footprints::avoid(const std::vector<LinkId>& links) {
  if (links == avoided_) return;
  avoided_ = links;
  space_.reset();
  spreads_.clear();
  kept_count_ = 0;
}

const Footprints::Spread& Footprints::spread(const Path& path) {
  const Topology& topology = sites_.topology();
  const NodeId src = topology.tail(path.front());
  const NodeId dst = topology.head(path.back());
  if (kept_count_ > kept_crossing_limit) {
    spreads_.clear();
    kept_count_ = 0;
  }
  const auto [entry, is_new] = spreads_.try_emplace({src, dst, topology.plane(path.front())});
  Spread& spread = entry->second;
  if (!is_new) return spread;
  if (!space_)
    space_ = std::make_unique<planning::ProbeSpace>(Fabric{
        fabric_.topology, avoided_.empty() ? fabric_.paths : fabric_.paths->without(avoided_)});
  for (const auto& [arc, chance] : space_->spread(path)) {
    sites_.add_share(arc, static_cast<float>(chance.value), src, dst, spread.crossings);
    spread.key = mix(spread.key, arc);
  }
  // Where no route is left, the probe is put down to the way that it had.
  if (spread.crossings.empty()) sites_.add_path(path, spread.crossings);
  std::ranges::stable_sort(spread.crossings, {}, &Crossing::site);
  merge_neighbours(spread.crossings, true);
  for (Crossing& crossing : spread.crossings)
    if (crossing.is_certain()) crossing.count = crossing.chance = 1;
  kept_count_ += spread.crossings.size();
  return spread;
}

std::vector<Crossing>& Footprints::crossings(const PlannedProbe& probe, Way way) {
  crossings_.clear();
  const auto add = [&](const Path& path) {
    if (probe.footprint == Footprint::pinned || path.empty())
      return sites_.add_path(path, crossings_);
    const std::vector<Crossing>& more = spread(path).crossings;
    const auto middle = crossings_.insert(crossings_.end(), more.begin(), more.end());
    std::ranges::inplace_merge(crossings_, middle, {}, &Crossing::site);
    merge_neighbours(crossings_, false);
  };
  if (way != Way::reply) add(probe.path);
  if (way != Way::request) add(probe.reply_path);
  return crossings_;
}

std::vector<LinkTerm> Footprints::links(const PlannedProbe& probe) {
  std::vector<LinkTerm> terms;
  for (const Crossing& crossing : crossings(probe))
    if (sites_.kind(crossing.site) == SiteKind::link)
      terms.push_back({sites_.link(crossing.site), crossing.count, crossing.is_certain()});
  return terms;
}

double Footprints::link_count(std::span<const Crossing> crossings) const {
  double count = 0;
  for (const Crossing& crossing : crossings)
    if (crossing.site < sites_.topology().arc_count()) count += crossing.count;
  return std::max(count, 1.0);
}

std::uint64_t Footprints::key(const PlannedProbe& probe) {
  std::uint64_t key = probe.footprint == Footprint::pinned ? probe.path.size() : probe.src;
  for (const Path* path : {&probe.path, &probe.reply_path}) {
    if (probe.footprint == Footprint::pinned)
      for (const ArcId arc : *path) key = mix(key, arc);
    else if (!path->empty())
      key = mix(key, spread(*path).key);
  }
  return key;
}

}  // namespace fabricscope::diagnosing
