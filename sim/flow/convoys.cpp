#include "sim/flow/convoys.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace fabricscope::sharing {
namespace {

constexpr int most_link_classes = 63;
constexpr std::uint64_t down_mark = std::uint64_t{1} << most_link_classes;
constexpr std::uint32_t in_no_convoy = UINT32_MAX;
/// Convoys times arcs, which bounds their memory and the cost of sharing among them.
constexpr std::size_t convoy_budget = std::size_t{1} << 21;

/// Gives each arc the bit of its class. Busier classes have higher bits. Empty where the classes
/// would be too coarse.
std::vector<std::uint64_t> marks_by_load(const ResourceTally& load,
                                         std::span<const double> capacities, double tolerance,
                                         bool may_coarsen) {
  std::vector<std::uint64_t> marks(capacities.size(), down_mark);
  std::vector<std::pair<double, ArcId>> arcs;
  for (ArcId arc = 0; arc < capacities.size(); ++arc)
    if (capacities[arc] > 0) arcs.emplace_back(load[arc] / capacities[arc], arc);
  std::sort(arcs.rbegin(), arcs.rend());
  for (double width = tolerance / 10 + 1e-9;; width *= 1.3) {
    int bit = most_link_classes;
    double floor = INFINITY;
    for (const auto& [busy_ns, arc] : arcs) {
      if (busy_ns < floor) {
        floor = busy_ns * (1 - width);
        if (--bit < 0) break;
      }
      marks[arc] = std::uint64_t{1} << bit;
    }
    if (bit >= 0) return marks;
    if (!may_coarsen) return {};
  }
}

std::uint64_t highest_bits(std::uint64_t marks, int count) {
  while (std::popcount(marks) > count) marks &= marks - 1;
  return marks;
}

/// Numbers the convoys, as finely as the budget allows. Returns their count: 0 where they would be
/// too coarse.
std::size_t number_convoys(std::span<const Cargo> cargo, std::span<const std::uint64_t> marks,
                           std::size_t most_convoys, double tolerance, bool may_coarsen,
                           std::vector<std::uint32_t>& numbers) {
  numbers.assign(cargo.size(), in_no_convoy);
  int bit_count = 32;
  for (double size_step = tolerance;;) {
    std::unordered_map<std::uint64_t, std::uint32_t> known;
    const double steps_per_log = 1 / std::log1p(size_step);
    for (std::size_t i = 0; i < cargo.size() && known.size() <= most_convoys; ++i) {
      if ((marks[i] & down_mark) != 0) continue;
      const auto size_class = std::llround(std::log(cargo[i].bytes) * steps_per_log);
      const std::uint64_t key = mix(highest_bits(marks[i], bit_count), size_class);
      numbers[i] = known.try_emplace(key, known.size()).first->second;
    }
    if (known.size() <= most_convoys) return known.size();
    if (!may_coarsen) return 0;
    if (bit_count > 1)
      bit_count /= 2;
    else
      size_step *= 2;
  }
}

void load_convoys(std::span<const Cargo> cargo, std::span<const std::uint32_t> numbers,
                  RouteFinder& finder, std::vector<Convoy>& convoys) {
  std::vector<ResourceTally> loads(convoys.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> order;
  Route route;
  for (std::uint32_t i = 0; i < cargo.size();) {
    order.clear();
    for (const NodeId dst = cargo[i].dst; i < cargo.size() && cargo[i].dst == dst; ++i)
      if (numbers[i] != in_no_convoy) order.emplace_back(numbers[i], i);
    std::ranges::sort(order);
    for (std::size_t k = 0; k < order.size(); ++k) {
      const auto [number, member] = order[k];
      const Cargo& flow = cargo[member];
      finder.find(flow.src, flow.dst, flow.sport, route);
      finder.spread(route, flow.bytes);
      convoys[number].members.push_back(member);
      convoys[number].bytes += flow.bytes;
      if (k + 1 == order.size() || order[k + 1].first != number) finder.collect(loads[number]);
    }
  }
  for (std::size_t number = 0; number < convoys.size(); ++number) {
    Convoy& convoy = convoys[number];
    convoy.bytes /= static_cast<double>(convoy.members.size());
    shares_from(loads[number], 1 / convoy.bytes, convoy.shares);
  }
}

}  // namespace

std::vector<Convoy> form_convoys(std::span<const Cargo> cargo, const ResourceTally& load,
                                 RouteFinder& finder, std::span<const double> arc_capacities,
                                 double tolerance, bool may_coarsen) {
  Route route;
  const auto arc_marks = marks_by_load(load, arc_capacities, tolerance, may_coarsen);
  if (arc_marks.empty()) return {};
  finder.set_marks(arc_marks);
  std::vector<std::uint64_t> marks;
  marks.reserve(cargo.size());
  for (const Cargo& flow : cargo)
    marks.push_back(finder.find(flow.src, flow.dst, flow.sport, route) ? route.ways.marks
                                                                       : down_mark);

  const std::size_t most_convoys =
      std::max<std::size_t>(convoy_budget / arc_capacities.size(), 2 * most_link_classes);
  std::vector<std::uint32_t> numbers;
  std::vector<Convoy> convoys(
      number_convoys(cargo, marks, most_convoys, tolerance, may_coarsen, numbers));
  if (!convoys.empty()) load_convoys(cargo, numbers, finder, convoys);
  return convoys;
}

std::vector<Convoy> form_one_convoy(std::span<const Cargo> cargo, const ResourceTally& load,
                                    std::span<const double> arc_capacities) {
  const auto [smallest, largest] = std::ranges::minmax(cargo, {}, &Cargo::bytes);
  const auto is_down = [&](ResourceId id) {
    return id < arc_capacities.size() && arc_capacities[id] == 0;
  };
  if (largest.bytes > smallest.bytes * 1.001 || std::ranges::any_of(load.used(), is_down))
    return {};
  std::vector<Convoy> convoys(1);
  convoys[0].members.resize(cargo.size());
  std::iota(convoys[0].members.begin(), convoys[0].members.end(), 0);
  convoys[0].bytes = largest.bytes;
  shares_from(load, 1 / largest.bytes, convoys[0].shares);
  return convoys;
}

}  // namespace fabricscope::sharing
