#include "analysis/planning/planner.h"

#include <algorithm>
#include <cmath>

#include "analysis/planning/layered_search.h"
#include "analysis/planning/missing_probes.h"
#include "model/basics/error.h"

namespace fabricscope {
namespace planning {
namespace {

constexpr std::uint32_t direction_attempt_count = 16;
/// The chance that no probe crosses a given cable of a bundle in a given direction.
constexpr double bundle_miss_chance = 0.05;

class Planner {
 public:
  Planner(const ProbeSpace& space, std::span<const PlannedProbe> kept, std::uint32_t send_cap,
          std::uint64_t seed)
      : space_(space),
        random_(seed),
        draft_(space, kept, send_cap),
        legs_(space, draft_, random_.next()),
        layered_(space, draft_, legs_, random_.next()) {}

  /// Under a cap, takes what fits of a basis that was planned without one. To see every link
  /// matters more than to determine some, so probes that cross new links go first, from the top
  /// layer down: those cross the lower links on their way.
  void adopt(std::span<const PlannedProbe> basis) {
    std::vector<bool> is_taken(basis.size());
    for (std::size_t index = basis.size(); index-- > 0;) {
      const PlannedProbe& probe = basis[index];
      bool is_new = false;
      space_.for_each_arc(
          probe, [&](ArcId arc, Chance) { is_new = is_new || draft_.crossing_count(arc) == 0; });
      if (is_new) is_taken[index] = draft_.add({probe.path, probe.reply_path});
    }
    for (std::size_t index = 0; index < basis.size(); ++index)
      if (!is_taken[index]) draft_.add({basis[index].path, basis[index].reply_path});
  }

  /// Disjoint bases, one for each degree of redundancy, leave a whole one after any fewer losses.
  PlanResult plan(std::uint32_t redundancy, ProbeId next_id) && {
    std::vector<RowSpace> bases = kept_bases(redundancy);
    PlanResult result{.plan = {.topology = space_.shared_topology()}};
    complete(bases.front());
    result.reachable_rank = bases.front().rank();
    result.redundant_probe_count = count_added([&] {
      for (std::size_t index = 1; index < bases.size(); ++index) complete(bases[index]);
    });
    result.direction_probe_count = count_added([&] { cross_all_directions(); });
    result.bundle_probe_count = count_added([&] { repeat_across_bundles(); });
    result.plan.probes = std::move(draft_).finish(next_id);
    return result;
  }

  std::uint32_t rank() && {
    RowSpace basis(space_.topology().link_count(), random_.next());
    complete(basis);
    return basis.rank();
  }

 private:
  template <typename Step>
  std::uint32_t count_added(const Step& step) {
    const std::uint32_t before = draft_.size();
    step();
    return draft_.size() - before;
  }

  std::vector<RowSpace> kept_bases(std::uint32_t count) {
    std::vector<Row> rows;
    for (const PlannedProbe& probe : draft_.probes()) rows.push_back(space_.row(probe));
    return deal_rows(std::move(rows), count, space_.topology().link_count(), random_.next());
  }

  void complete(RowSpace& basis) {
    layered_.extend(basis);
    const auto offer = [&](RoundTrip trip, std::uint32_t strain) {
      const Row row = space_.row(trip.request, trip.reply);
      const std::size_t width = basis.width(row);
      // A sprayed probe is as wide as its footprint, so it waits only for those with one path.
      const bool can_wait = row.chances.empty()
                                ? strain < full_strain && width > std::size_t{1} << strain
                                : strain < 2;
      if (width == 0 || can_wait) return false;
      return draft_.add(std::move(trip)) && basis.add(row);
    };
    pursue([&](ArcId arc) { return basis.weight(link_of(arc)); }, offer);
  }

  /// At full rank, a link that no probe crosses is one that none can; but one that probes cross
  /// one way only may be open to others the other way.
  void cross_all_directions() {
    const auto is_wanted = [&](ArcId arc) {
      return draft_.crossing_count(arc) == 0 && draft_.crossing_count(opposite(arc)) != 0;
    };
    const auto offer = [&](RoundTrip trip, std::uint32_t strain) {
      int gain = 0;
      space_.for_each_arc(trip.request, trip.reply, Footprint::pinned,
                          [&](ArcId arc, Chance) { gain += is_wanted(arc) ? 1 : 0; });
      return gain > (strain == 0 ? 1 : 0) && draft_.add(std::move(trip));
    };
    for (ArcId arc = 0; arc < space_.topology().arc_count(); ++arc) {
      for (std::uint32_t attempt = 0; attempt < direction_attempt_count && is_wanted(arc);
           ++attempt)
        if (auto trip = space_.round_trip(legs_.across(arc, attempt), random_))
          offer(std::move(*trip), full_strain);
    }
    const std::uint64_t salt = random_.next();
    pursue([&](ArcId arc) { return is_wanted(arc) ? Residue(mix(salt, arc)) : Residue(); }, offer);
  }

  void pursue(decltype(Goal::weight) weight, decltype(Goal::offer) offer) {
    const Goal goal{std::move(weight), std::move(offer), [&] { return draft_.is_full(); }};
    add_missing_probes(space_, goal, random_.next());
  }

  /// Each source port takes one cable of a bundle, and nothing shows which. Copies of a probe get
  /// ports of their own, so enough of them are likely to take every cable.
  void repeat_across_bundles() {
    if (space_.sprays()) return;
    const auto needs_more = [&](ArcId arc) {
      const ArcId stand_in = space_.stand_in(arc);
      const double cable_count = space_.bundle_size(link_of(stand_in));
      return cable_count > 1 &&
             std::pow(1 - 1 / cable_count, draft_.crossing_count(stand_in)) > bundle_miss_chance;
    };
    // The loop goes on over the copies that it appends.
    for (std::uint32_t index = 0; index < draft_.size(); ++index) {
      const PlannedProbe& probe = draft_.probes()[index];
      if (probe.reply_path.empty()) continue;
      if (std::any_of(probe.path.begin(), probe.path.end(), needs_more) ||
          std::any_of(probe.reply_path.begin(), probe.reply_path.end(), needs_more))
        draft_.add({probe.path, probe.reply_path});
    }
  }

  const ProbeSpace& space_;
  Random random_;
  Draft draft_;
  Legs legs_;
  LayeredSearch layered_;
};

bool exceeds_cap(const Plan& plan, std::uint32_t cap) {
  std::vector<std::uint32_t> send_counts(plan.topology->node_count());
  return std::any_of(plan.probes.begin(), plan.probes.end(),
                     [&](const PlannedProbe& probe) { return ++send_counts[probe.src] > cap; });
}

}  // namespace

PlanResult complete_plan(const ProbeSpace& space, std::span<const PlannedProbe> kept,
                         ProbeId next_id, const PlanOptions& options) {
  FABRICSCOPE_CHECK(options.redundancy >= 1 && options.redundancy <= max_redundancy);
  PlanResult free =
      Planner(space, kept, UINT32_MAX, options.seed).plan(options.redundancy, next_id);
  const std::uint32_t cap = options.max_sends_per_endpoint.value_or(UINT32_MAX);
  if (!exceeds_cap(free.plan, cap)) return free;

  const auto last = free.plan.probes.end() - free.redundant_probe_count -
                    free.direction_probe_count - free.bundle_probe_count;
  const auto first = std::find_if(free.plan.probes.begin(), last,
                                  [&](const PlannedProbe& probe) { return probe.id >= next_id; });
  Planner planner(space, kept, cap, options.seed);
  planner.adopt({first, last});
  PlanResult capped = std::move(planner).plan(options.redundancy, next_id);
  capped.is_capped = capped.reachable_rank < free.reachable_rank ||
                     capped.plan.probes.size() < free.plan.probes.size();
  capped.reachable_rank = free.reachable_rank;
  return capped;
}

}  // namespace planning

PlanResult make_plan(const Fabric& fabric, const PlanOptions& options) {
  return complete_plan(fabric, {}, 0, options);
}

PlanResult complete_plan(const Fabric& fabric, std::span<const PlannedProbe> kept, ProbeId next_id,
                         const PlanOptions& options) {
  return planning::complete_plan(planning::ProbeSpace(fabric, options.outage), kept, next_id,
                                 options);
}

std::uint32_t max_rank(const Fabric& fabric) {
  const planning::ProbeSpace space(fabric);
  return planning::Planner(space, {}, UINT32_MAX, PlanOptions().seed).rank();
}

}  // namespace fabricscope
