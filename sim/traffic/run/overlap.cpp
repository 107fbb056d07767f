#include "sim/traffic/run/overlap.h"

#include <algorithm>
#include <optional>

#include "model/basics/sort_unique.h"

namespace fabricscope::traffic {
namespace {

/// A resource that an exchange keeps less busy than this is not worth remembering.
constexpr double least_use = 0.005;

/// The most that any of these demands gets of a capacity of 1.
double fair_level(std::vector<double>& demands) {
  std::ranges::sort(demands);
  double left = 1;
  for (std::size_t i = 0; i < demands.size(); left -= demands[i++])
    if (const double level = left / static_cast<double>(demands.size() - i); level < demands[i])
      return level;
  return 1;
}

}  // namespace

double Overlap::Use::at(ResourceId resource) const {
  const auto found = std::ranges::lower_bound(shares, resource, {}, &Share::resource);
  const bool has_it = found != shares.end() && found->resource == resource;
  return has_it ? found->weight * count : 0;
}

void Overlap::add(const ResourceTally& busy_ns, Duration length) {
  Use& use = uses_.emplace_back();
  for (const ResourceId resource : busy_ns.used()) {
    const double share = std::min(busy_ns[resource] / to_ns(length), 1.0);
    if (share >= least_use) use.shares.push_back({resource, static_cast<float>(share)});
    use.busiest = std::max(use.busiest, share);
  }
  std::ranges::sort(use.shares, {}, &Share::resource);
}

void Overlap::set_count(std::uint32_t exchange, double count) {
  if (uses_[exchange].count != count) touched_.push_back(exchange);
  uses_[exchange].count = count;
}

void Overlap::meet(std::uint32_t first, std::uint32_t second) {
  const auto [low, high] = std::minmax(first, second);
  if (low == high || !met_.insert(std::uint64_t{low} << 32 | high).second) return;
  const std::vector<Share>& others = uses_[second].shares;
  auto other = others.begin();
  std::optional<ResourceId> busiest;
  float most = 0;
  for (const Share& own : uses_[first].shares) {
    while (other != others.end() && other->resource < own.resource) ++other;
    if (other == others.end()) break;
    if (other->resource != own.resource || own.weight + other->weight <= most) continue;
    most = own.weight + other->weight;
    busiest = own.resource;
  }
  if (!busiest) return;
  uses_[first].rivals.push_back({second, *busiest});
  uses_[second].rivals.push_back({first, *busiest});
}

double Overlap::speed_of(const Use& use) const {
  double speed = 1 / std::max(1.0, use.busiest * use.count);
  std::vector<Rival> running;
  for (const Rival& rival : use.rivals)
    if (uses_[rival.exchange].count > 0) running.push_back(rival);
  std::vector<ResourceId> resources(running.size());
  std::ranges::transform(running, resources.begin(), &Rival::resource);
  sort_unique(resources);
  std::vector<double> demands;
  for (const ResourceId resource : resources) {
    demands = {use.at(resource)};
    for (const Rival& rival : running) demands.push_back(uses_[rival.exchange].at(resource));
    speed = std::min(speed, fair_level(demands) / use.at(resource));
  }
  return speed;
}

std::vector<std::pair<std::uint32_t, double>> Overlap::new_speeds() {
  std::erase_if(touched_, [&](auto id) { return uses_[id].count == uses_[id].settled_count; });
  for (const std::uint32_t id : touched_) {
    running_.erase(id);
    if ((uses_[id].settled_count = uses_[id].count) > 0) running_.insert(id);
  }
  std::vector<std::uint32_t> concerned = touched_;
  for (const std::uint32_t id : touched_) {
    if (uses_[id].count > 0)
      for (const std::uint32_t other : running_) meet(id, other);
    for (const Rival& rival : uses_[id].rivals) concerned.push_back(rival.exchange);
  }
  touched_.clear();
  sort_unique(concerned);
  std::vector<std::pair<std::uint32_t, double>> speeds;
  for (const std::uint32_t id : concerned)
    if (uses_[id].count > 0) speeds.emplace_back(id, speed_of(uses_[id]));
  return speeds;
}

}  // namespace fabricscope::traffic
