#include "analysis/coverage/comparison.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/coverage/tally.h"
#include "analysis/planning/parts.h"

namespace fabricscope {
namespace planning {
namespace {

/// A longer ping list is evaluated only this far.
constexpr std::uint64_t max_evaluated_ping_count = 1 << 20;
constexpr std::uint64_t max_evaluated_arc_count = 1 << 25;
/// Random paths can make the elimination dense. This is a few seconds of it.
constexpr std::uint64_t max_elimination_work = 100'000'000;

/// Endpoints that ping each other in one plane.
struct PingGroup {
  PlaneId plane = 0;
  std::vector<NodeId> members;
};

/// A rack is the endpoints below one switch. Endpoints that forward are grouped by their domain,
/// or without one in equal runs.
std::vector<PingGroup> racks_of(const Topology& topology, const PingGroup& part) {
  const auto run_length = static_cast<std::size_t>(std::ceil(std::sqrt(part.members.size())));
  std::map<std::pair<std::string_view, std::size_t>, std::size_t> indices;
  std::vector<PingGroup> racks;
  for (std::size_t place = 0; place < part.members.size(); ++place) {
    const NodeId node = part.members[place];
    std::pair<std::string_view, std::size_t> key{topology.node(node).domain, 0};
    if (key.first.empty()) key.second = place / run_length;
    for (const ArcId arc : topology.arcs_from(node)) {
      const NodeId next = topology.head(arc);
      if (!topology.forwards(node) && topology.plane(arc) == part.plane && topology.forwards(next))
        key = {topology.node(next).name, 0};
    }
    const auto [entry, is_new] = indices.try_emplace(key, racks.size());
    if (is_new) racks.push_back({part.plane, {}});
    racks[entry->second].members.push_back(node);
  }
  return racks;
}

/// Each rack, and for each i the i-th endpoints of all racks.
std::vector<PingGroup> racks_and_counterparts(const Topology& topology,
                                              std::span<const PingGroup> parts) {
  std::vector<PingGroup> groups;
  for (const PingGroup& part : parts) {
    std::vector<PingGroup> counterparts;
    for (PingGroup& rack : racks_of(topology, part)) {
      counterparts.resize(std::max(counterparts.size(), rack.members.size()), {part.plane, {}});
      for (std::size_t place = 0; place < rack.members.size(); ++place)
        counterparts[place].members.push_back(rack.members[place]);
      groups.push_back(std::move(rack));
    }
    groups.insert(groups.end(), counterparts.begin(), counterparts.end());
  }
  return groups;
}

/// From 1 to `reach`, the powers of two first: a list that is cut short then has near and far
/// pairs.
std::vector<std::size_t> gaps_up_to(std::size_t max_gap) {
  std::vector<std::size_t> gaps(max_gap);
  std::iota(gaps.begin(), gaps.end(), 1);
  std::stable_partition(gaps.begin(), gaps.end(),
                        [](std::size_t gap) { return std::has_single_bit(gap); });
  return gaps;
}

/// The list in which each member of a group pings the next `reach` members, or all the others.
class PingPattern {
 public:
  PingPattern(const ProbeSpace& space, std::span<const PingGroup> groups, std::size_t max_gap)
      : space_(space), groups_(groups), send_counts_(space.topology().node_count()) {
    for (const PingGroup& group : groups) {
      const std::size_t count = std::min(max_gap, group.members.size() - 1);
      reach_ = std::max(reach_, count);
      for (const NodeId node : group.members) send_counts_[node] += count;
    }
  }

  PlanComparison evaluate(std::string name, const ProbeSchedule& schedule, Random& random) const {
    const Topology& topology = space_.topology();
    Tally tally(space_, max_elimination_work);
    bool is_cut_short = false;
    std::uint64_t evaluated_count = 0;
    std::uint64_t next_check = topology.link_count();
    for (const std::size_t gap : gaps_up_to(reach_)) {
      is_cut_short = tally.arc_count() > max_evaluated_arc_count;
      if (is_cut_short) break;
      if (evaluated_count >= std::min(next_check, max_evaluated_ping_count)) {
        if (tally.rows().rank() == topology.link_count()) break;
        is_cut_short = evaluated_count >= max_evaluated_ping_count;
        if (is_cut_short) break;
        next_check = evaluated_count + waiting_rows_per_link * topology.link_count();
      }
      for (const PingGroup& group : groups_)
        if (gap < group.members.size()) evaluated_count += ping(group, gap, tally, random);
    }
    PlanComparison row = comparison_row(std::move(name), tally.coverage(schedule));
    row.probe_count = std::accumulate(send_counts_.begin(), send_counts_.end(), std::uint64_t{0});
    row.max_sends_per_endpoint =
        static_cast<std::uint32_t>(*std::max_element(send_counts_.begin(), send_counts_.end()));
    row.total_bandwidth_bps = 2 * static_cast<double>(row.probe_count) *
                              train_bandwidth_bps(topology.physics(), schedule);
    row.is_lower_bound = is_cut_short || tally.rows().is_exhausted();
    return row;
  }

 private:
  std::size_t ping(const PingGroup& group, std::size_t gap, Tally& tally, Random& random) const {
    for (std::size_t place = 0; place < group.members.size(); ++place) {
      const NodeId src = group.members[place];
      const NodeId dst = group.members[(place + gap) % group.members.size()];
      const Path request = space_.random_path(src, dst, group.plane, random);
      const Path reply = space_.random_path(dst, src, group.plane, random);
      if (!request.empty() && !reply.empty()) tally.add({0, src, dst, request, reply});
    }
    return group.members.size();
  }

  const ProbeSpace& space_;
  std::span<const PingGroup> groups_;
  std::vector<std::uint64_t> send_counts_;
  std::size_t reach_ = 0;
};

std::vector<PingGroup> parts_as_groups(const ProbeSpace& space) {
  std::vector<PingGroup> groups;
  PartFinder finder(space);
  for (LinkId link = 0; link < space.topology().link_count(); ++link) {
    if (!finder.is_open(link)) continue;
    Part part = finder.take(link);
    if (part.probers.size() > 1) groups.push_back({part.plane, std::move(part.probers)});
  }
  return groups;
}

}  // namespace
}  // namespace planning

PlanComparison comparison_row(std::string name, const Coverage& coverage) {
  return {.name = std::move(name),
          .probe_count = coverage.probe_count,
          .max_sends_per_endpoint = coverage.max_sends_per_endpoint,
          .covered_count = coverage.covered_count,
          .identifiable_count = coverage.identifiable_count,
          .localizable_count = coverage.localizable_count,
          .rank = coverage.rank,
          .total_bandwidth_bps = coverage.total_bandwidth_bps};
}

std::vector<PlanComparison> compare_plans(const Fabric& fabric, const ProbeSchedule& schedule,
                                          std::uint64_t seed) {
  using planning::PingPattern;
  const planning::ProbeSpace space(fabric);
  planning::Tally minimal(space);
  for (const PlannedProbe& probe : complete_plan(space, {}, 0, {.seed = seed}).plan.probes)
    minimal.add(probe);

  const auto parts = planning::parts_as_groups(space);
  const auto racks = planning::racks_and_counterparts(*fabric.topology, parts);
  Random random(seed);
  return {comparison_row("minimal", minimal.coverage(schedule)),
          PingPattern(space, parts, SIZE_MAX).evaluate("full-mesh", schedule, random),
          PingPattern(space, racks, SIZE_MAX).evaluate("pingmesh", schedule, random),
          PingPattern(space, racks, 1).evaluate("ring", schedule, random)};
}

}  // namespace fabricscope
