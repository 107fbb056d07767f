#include "analysis/diagnosis/probing/budget.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/diagnosis/diagnoser.h"
#include "analysis/planning/probe_space.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

constexpr std::uint32_t default_round_count = 20;
constexpr std::uint32_t default_packet_count = 100;
/// A run that concentrates on one link has few probes, and must see a rare loss.
constexpr std::uint32_t focus_packet_count = 1000;
constexpr double most_packets_per_train = 100'000;
/// No probe gets less than this share of the mean, so that every link's delay stays known.
constexpr double least_weight = 0.1;

std::uint64_t cost_of_one_packet_each(std::span<const PlannedProbe> probes) {
  std::uint64_t cost = 0;
  for (const PlannedProbe& probe : probes) cost += packet_cost(probe, 1);
  return std::max<std::uint64_t>(cost, 1);
}

double screening_budget(std::uint64_t budget, const MonitorOptions& options) {
  return static_cast<double>(budget) *
         (options.follow_ups ? tuning_of(options).follow_ups.screening_share : 1);
}

/// Weights with a mean of one packet that minimise the sum over all arcs of 1 / packets, by
/// multiplicative steps: a probe grows while its arcs are worse off than the others.
std::vector<double> even_weights(const Fabric& fabric, std::span<const PlannedProbe> probes) {
  const Topology& topology = *fabric.topology;
  const planning::ProbeSpace space(fabric);
  std::vector<std::vector<std::pair<ArcId, double>>> footprints(probes.size());
  for (std::size_t at = 0; at < probes.size(); ++at)
    space.for_each_arc(probes[at], [&](ArcId arc, planning::Chance chance) {
      footprints[at].emplace_back(arc, chance.value);
    });
  const auto total_cost = static_cast<double>(cost_of_one_packet_each(probes));
  std::vector<double> weights(probes.size(), 1);
  for (int step = 0; step < 40; ++step) {
    std::vector<double> packets(topology.arc_count());
    for (std::size_t at = 0; at < probes.size(); ++at)
      for (const auto& [arc, chance] : footprints[at]) packets[arc] += chance * weights[at];
    double cost = 0;
    for (std::size_t at = 0; at < probes.size(); ++at) {
      const auto unit_cost = static_cast<double>(packet_cost(probes[at], 1));
      double need = 0;
      for (const auto& [arc, chance] : footprints[at])
        need += chance / (packets[arc] * packets[arc]);
      weights[at] *= std::sqrt(need / unit_cost);
      cost += weights[at] * unit_cost;
    }
    for (double& weight : weights) weight = std::max(weight * total_cost / cost, least_weight);
  }
  double cost = 0;
  for (std::size_t at = 0; at < probes.size(); ++at)
    cost += weights[at] * static_cast<double>(packet_cost(probes[at], 1));
  for (double& weight : weights) weight *= total_cost / cost;
  return weights;
}

}  // namespace

const Tuning& tuning_of(const MonitorOptions& options) {
  static constexpr Tuning shipped;
  return options.tuning ? *options.tuning : shipped;
}

std::uint32_t fit_round_count(std::span<const PlannedProbe> probes, const MonitorOptions& options) {
  if (!options.packet_budget) return options.rounds.value_or(default_round_count);
  const std::uint64_t budget = *options.packet_budget;
  const std::uint32_t packet_count = options.packets_per_probe.value_or(1);
  const std::uint64_t round_cost = cost_of_one_packet_each(probes) * packet_count;
  const double affordable = screening_budget(budget, options) / static_cast<double>(round_cost);
  const std::uint32_t round_count = options.rounds.value_or(
      static_cast<std::uint32_t>(std::clamp<double>(affordable, 1, default_round_count)));
  if (budget / round_cost < round_count)
    throw InputError(fmt::format(
        "packet_budget: {} is too few for {} of {} with {} each, which take {:.0f} packets with "
        "their replies; raise it, or leave out rounds and packets_per_probe to have them fitted",
        budget, count_of(round_count, "round"), count_of(probes.size(), "probe"),
        count_of(packet_count, "packet"), static_cast<double>(round_cost) * round_count));
  return round_count;
}

std::vector<double> packets_per_round(const Fabric& fabric, std::span<const PlannedProbe> probes,
                                      std::uint32_t round_count, const MonitorOptions& options) {
  if (options.packets_per_probe || !options.packet_budget) {
    const std::uint32_t usual = options.focus ? focus_packet_count : default_packet_count;
    std::vector<double> counts(probes.size(), options.packets_per_probe.value_or(usual));
    return counts;
  }
  const double mean = screening_budget(*options.packet_budget, options) / round_count /
                      static_cast<double>(cost_of_one_packet_each(probes));
  std::vector<double> counts = even_weights(fabric, probes);
  for (double& count : counts) count = std::min(count * mean, most_packets_per_train);
  return counts;
}

}  // namespace fabricscope::diagnosing
