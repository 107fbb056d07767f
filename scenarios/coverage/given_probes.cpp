#include "scenarios/coverage/given_probes.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "model/basics/text.h"
#include "model/io/ping_list.h"
#include "model/routing/router.h"

namespace fabricscope {
namespace {

constexpr std::size_t hashed_sample_count = 100'000;

/// Finds the paths of pings where these can be known.
class PingResolver {
 public:
  PingResolver(const Fabric& fabric, std::uint64_t hash_seed)
      : fabric_(fabric), router_(fabric, hash_seed) {}

  void add(const Ping& ping, GivenProbes& given) {
    const Topology& topology = *fabric_.topology;
    const ProbeId id = given.checked.next_id++;
    const std::vector<PlaneId> planes = common_planes(ping);
    if (planes.empty()) {
      given.checked.invalid.push_back(
          {id,
           fmt::format("line {}: no route leads from {} to {} and back", ping.line,
                       quote(topology.node(ping.src).name), quote(topology.node(ping.dst).name))});
      return;
    }
    PlannedProbe probe{.id = id,
                       .src = ping.src,
                       .dst = ping.dst,
                       .sport = ping.sport,
                       .reply_sport = ping.reply_sport};
    Path path = router_.route({ping.src, ping.dst, planes.front(), ping.sport.value_or(0)});
    Path reply = router_.route({ping.dst, ping.src, planes.front(), ping.reply_sport.value_or(0)});
    const bool is_forced = planes.size() == 1 && is_only_path(path) && is_only_path(reply);
    const bool is_sprayed = topology.data().routing.sprays_probes() && !is_forced;
    if (is_sprayed && planes.size() == 1) {
      probe.path = std::move(path);
      probe.reply_path = std::move(reply);
      probe.footprint = Footprint::sprayed;
    } else if (is_forced || (ping.sport && !is_sprayed)) {
      probe.path = std::move(path);
      probe.reply_path = std::move(reply);
      given.simulated_path_count += is_forced ? 0 : 1;
    } else if (has_new_end(ping) || given.hashed_samples.size() < hashed_sample_count) {
      PlannedProbe& sample = given.hashed_samples.emplace_back(probe);
      sample.path = std::move(path);
      sample.reply_path = std::move(reply);
      sample.footprint = Footprint::hashed;
    }
    given.checked.plan.probes.push_back(std::move(probe));
  }

 private:
  bool has_new_end(const Ping& ping) {
    const std::size_t count = sampled_ends_.size();
    sampled_ends_.insert({ping.src, ping.dst});
    return sampled_ends_.size() > count;
  }

  std::vector<PlaneId> common_planes(const Ping& ping) {
    const auto has_route = [&](NodeId from, NodeId to, PlaneId plane) {
      fabric_.paths->next_arcs(from, to, plane, slots_);
      return !slots_.empty();
    };
    std::vector<PlaneId> planes = fabric_.topology->planes_of(ping.src);
    std::erase_if(planes, [&](PlaneId plane) {
      return !has_route(ping.src, ping.dst, plane) || !has_route(ping.dst, ping.src, plane);
    });
    return planes;
  }

  bool is_only_path(const Path& path) {
    const Topology& topology = *fabric_.topology;
    std::optional<Place> at;
    return std::all_of(path.begin(), path.end(), [&](ArcId arc) {
      fabric_.paths->next_arcs(at.value_or(topology.tail(arc)), topology.head(path.back()),
                               topology.plane(arc), slots_);
      at = fabric_.place_after(arc);
      return std::all_of(slots_.begin(), slots_.end(), [arc](ArcId slot) { return slot == arc; });
    });
  }

  const Fabric& fabric_;
  Router router_;
  std::vector<ArcId> slots_;
  std::unordered_set<NodeId> sampled_ends_;
};

}  // namespace

Plan GivenProbes::pinned() const {
  Plan plan{.topology = checked.plan.topology};
  for (const PlannedProbe& probe : checked.plan.probes)
    if (!probe.path.empty()) plan.probes.push_back(probe);
  return plan;
}

Plan GivenProbes::with_samples() const {
  Plan plan = pinned();
  const auto middle =
      plan.probes.insert(plan.probes.end(), hashed_samples.begin(), hashed_samples.end());
  std::ranges::inplace_merge(plan.probes, middle, {}, &PlannedProbe::id);
  return plan;
}

GivenProbes read_given_probes(const std::string& path, const Fabric& fabric,
                              std::uint64_t hash_seed) {
  const TextFile file = read_text_file(path);
  const std::string_view text = trim(file.text);
  if (text.starts_with('{') || text.starts_with('[') || text.starts_with('/'))
    return {.checked = check_plan(file, fabric)};

  GivenProbes given{.checked = {.plan = {.topology = fabric.topology}}, .is_ping_list = true};
  PingResolver resolver(fabric, hash_seed);
  for (const Ping& ping : read_ping_list(file, *fabric.topology)) resolver.add(ping, given);
  return given;
}

}  // namespace fabricscope
