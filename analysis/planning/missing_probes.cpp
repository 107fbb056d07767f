#include "analysis/planning/missing_probes.h"

#include <algorithm>

#include "analysis/planning/parts.h"
#include "analysis/planning/way_sums.h"

namespace fabricscope::planning {
namespace {

/// Probes added for one destination before the next has its turn, to spread the answers.
constexpr std::size_t max_additions_per_turn = 4;
/// After this many fruitless destinations in a row, the short proof is worth another try.
constexpr std::size_t max_quiet_turn_count = 16;

class PartSearch {
 public:
  PartSearch(const ProbeSpace& space, const Goal& goal, std::uint64_t seed)
      : space_(space),
        goal_(goal),
        random_(seed),
        weights_(space.topology().arc_count()),
        sums_(space, weights_) {}

  void complete(Part part) {
    part_ = std::move(part);
    turn_ = 0;
    if (part_.probers.size() < 2) return;
    for (std::uint32_t strain = 0; !goal_.is_full() && !runs_weigh_zero();) {
      if (strain == full_strain) {
        if (!sweep()) return;
      } else if (sample(strain) <= part_.probers.size() / 64) {
        ++strain;
      }
    }
  }

 private:
  void read_weights() {
    for (const ArcId arc : part_.arcs) weights_[arc] = goal_.weight(arc);
  }

  NodeId destination() const { return part_.probers[turn_ % part_.probers.size()]; }

  /// The places where a run of arcs with weight may start: at a prober, or after an arc without.
  std::vector<Place> run_starts() const {
    const Topology& topology = space_.topology();
    std::vector<Place> starts;
    for (const NodeId node : part_.nodes) {
      std::vector<Place> arrivals(space_.is_prober(node) ? 1 : 0, node);
      bool can_leave = false;
      for (const ArcId arc : topology.arcs_from(node)) {
        if (!space_.is_usable(link_of(arc)) || topology.plane(arc) != part_.plane) continue;
        const Place arrival = space_.place_after(opposite(arc));
        if (is_zero(weights_[opposite(arc)]) &&
            std::count(arrivals.begin(), arrivals.end(), arrival) == 0)
          arrivals.push_back(arrival);
        can_leave = can_leave || !is_zero(weights_[arc]);
      }
      if (can_leave) starts.insert(starts.end(), arrivals.begin(), arrivals.end());
    }
    return starts;
  }

  /// The switch from which a prober hangs by a link without weight, where all such probers of one
  /// switch have the same runs towards them.
  std::optional<NodeId> weightless_way_in(NodeId prober) const {
    const auto arcs = space_.topology().arcs_from(prober);
    if (!space_.routes_by_last_switch() || arcs.size() != 1 || !is_zero(weights_[arcs[0]]) ||
        !is_zero(weights_[opposite(arcs[0])]))
      return std::nullopt;
    return space_.topology().head(arcs[0]);
  }

  /// The short proof. Where it fails, it leaves the turn with the destination that it failed for.
  bool runs_weigh_zero() {
    read_weights();
    const std::vector<Place> starts = run_starts();
    std::optional<NodeId> proved_switch;
    for (std::size_t count = 0; count < part_.probers.size(); ++count, ++turn_) {
      const std::optional<NodeId> last_switch = weightless_way_in(destination());
      if (last_switch && last_switch == proved_switch) continue;
      proved_switch = last_switch;
      sums_.aim(destination(), part_.plane, true);
      for (const Place start : starts) {
        const WaySums::Sum sum = sums_.from(start);
        if (sum.varies || !is_zero(sum.value)) return false;
      }
    }
    return true;
  }

  bool offer_between(NodeId src, NodeId dst, std::uint32_t strain) {
    return offer(space_.random_path(src, dst, part_.plane, random_), strain);
  }

  bool offer(Path request, std::uint32_t strain) {
    auto trip = space_.round_trip(std::move(request), random_);
    return trip && goal_.offer(std::move(*trip), strain);
  }

  /// Tries a near and a far partner for each prober, which is much cheaper than a sweep.
  std::size_t sample(std::uint32_t strain) {
    const std::size_t count = part_.probers.size();
    std::size_t added_count = 0;
    for (const std::size_t max_gap : {std::min<std::size_t>(8, count - 1), count - 1}) {
      for (std::size_t index = 0; index < count; ++index) {
        const NodeId partner = part_.probers[(index + 1 + random_.below(max_gap)) % count];
        if (offer_between(part_.probers[index], partner, strain)) ++added_count;
      }
    }
    return added_count;
  }

  /// The long proof; false if it holds. All probes weigh zero if the paths from s to d all weigh
  /// the same w(s, d), and w(s, d) + w(d, s) = 0. The second is tested for all d at once: with a
  /// random factor for each d, the sum of these terms is zero only if each of them is.
  bool sweep() {
    const std::size_t count = part_.probers.size();
    std::vector<Residue> factors(count);
    for (Residue& factor : factors) factor = Residue(random_.next());
    std::vector<Residue> imbalances(count);
    bool has_added = false;
    for (std::size_t done = 0, quiet_count = 0; done < count; ++done, ++turn_) {
      const std::size_t dst = turn_ % count;
      sums_.aim(destination(), part_.plane, false);
      std::vector<NodeId> varying;
      for (std::size_t src = 0; src < count; ++src) {
        const WaySums::Sum sum = sums_.from(part_.probers[src]);
        if (sum.varies) varying.push_back(part_.probers[src]);
        imbalances[src] += factors[dst] * sum.value;
        imbalances[dst] += factors[src] * sum.value;
      }
      if (offer_differing(std::move(varying))) {
        has_added = true;
        quiet_count = 0;
        read_weights();
      } else if (has_added && ++quiet_count == max_quiet_turn_count) {
        break;
      }
    }
    return has_added || offer_unbalanced(imbalances);
  }

  bool offer_differing(std::vector<NodeId> sources) {
    random_.shuffle(sources);
    std::size_t added_count = 0;
    for (const NodeId src : sources) {
      // With the same reply, at most one of the two can weigh zero.
      const auto [first, second] = sums_.differing_paths(src);
      const auto trip = space_.round_trip(first, random_);
      if (!trip) continue;
      if (goal_.offer(*trip, full_strain)) ++added_count;
      if (goal_.offer({second, trip->reply}, full_strain)) ++added_count;
      if (added_count >= max_additions_per_turn) break;
    }
    return added_count > 0;
  }

  bool offer_unbalanced(const std::vector<Residue>& imbalances) {
    std::vector<NodeId> ends;
    for (std::size_t index = 0; index < imbalances.size(); ++index)
      if (!is_zero(imbalances[index])) ends.push_back(part_.probers[index]);
    bool has_added = false;
    for (std::size_t gap = 1, quiet_count = 0; gap <= ends.size() / 2; ++gap) {
      for (std::size_t index = 0; index < ends.size(); ++index) {
        if (!offer_between(ends[index], ends[(index + gap) % ends.size()], full_strain)) continue;
        has_added = true;
        quiet_count = 0;
      }
      if (has_added && ++quiet_count == max_quiet_turn_count) break;
    }
    return has_added;
  }

  const ProbeSpace& space_;
  const Goal& goal_;
  Random random_;
  std::vector<Residue> weights_;
  WaySums sums_;
  Part part_;
  std::size_t turn_ = 0;
};

}  // namespace

void add_missing_probes(const ProbeSpace& space, const Goal& goal, std::uint64_t seed) {
  const Topology& topology = space.topology();
  std::optional<PartSearch> search;
  PartFinder parts(space);
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc) {
    if (!parts.is_open(link_of(arc)) || is_zero(goal.weight(arc))) continue;
    if (!search) search.emplace(space, goal, seed);
    search->complete(parts.take(link_of(arc)));
  }
}

}  // namespace fabricscope::planning
