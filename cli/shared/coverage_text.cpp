#include "cli/shared/coverage_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/io/text_table.h"

namespace fabricscope {
namespace {

std::string bandwidth_text(double bps) {
  for (const std::string_view unit : {"b/s", "kb/s", "Mb/s", "Gb/s"}) {
    if (bps < 999.5) return fmt::format("{:.3g} {}", bps, unit);
    bps /= 1000;
  }
  return fmt::format("{:.4g} Tb/s", bps);
}

std::string coverage_line(std::string_view label, const std::string& text) {
  return fmt::format("{:<17}{}\n", label, text);
}

/// Rounded down, so that only all of them read 100%.
std::string link_share_text(std::uint64_t count, std::uint64_t total) {
  if (total == 0) return "0 of 0";
  const std::uint64_t tenths = 1000 * count / total;
  return fmt::format("{} of {} ({:g}%)", count, total, static_cast<double>(tenths) / 10);
}

std::string some_link_names(const Topology& topology, std::span<const LinkId> links) {
  constexpr std::size_t shown_count = 4;
  std::vector<std::string> names;
  for (const LinkId link : links.first(std::min(links.size(), shown_count)))
    names.push_back(topology.link(link).name);
  if (links.size() > shown_count)
    names.push_back(fmt::format("{} more", links.size() - shown_count));
  return join(names, ", ");
}

std::string proof_text(const Coverage& coverage) {
  const std::uint64_t arc_count = 2 * std::uint64_t{coverage.link_count};
  std::string text =
      coverage_line("probes", std::to_string(coverage.probe_count)) +
      coverage_line("rank", fmt::format("{}, where all routable probes have {}", coverage.rank,
                                        coverage.max_rank)) +
      coverage_line("covered", link_share_text(coverage.covered_count, coverage.link_count)) +
      coverage_line("identifiable",
                    link_share_text(coverage.identifiable_count, coverage.link_count)) +
      coverage_line("localizable",
                    link_share_text(coverage.localizable_count, coverage.link_count)) +
      coverage_line("directions",
                    link_share_text(arc_count - coverage.uncovered_directions.size(), arc_count));
  if (coverage.noise_gain) {
    const bool is_exact = coverage.probe_count == coverage.rank;
    text += coverage_line(
        "noise gain", fmt::format("{}{:.2f}", is_exact ? "" : "at most ", *coverage.noise_gain));
  }
  return text;
}

std::string probing_cost_text(const Topology& topology, const Coverage& coverage) {
  std::uint32_t fewest_sends = coverage.max_sends_per_endpoint;
  std::uint32_t most_answers = 0;
  for (const EndpointLoad& load : coverage.loads) {
    fewest_sends = std::min(fewest_sends, load.send_count);
    most_answers = std::max(most_answers, load.answer_count);
  }
  const ProbeSchedule& schedule = coverage.schedule;
  std::string text =
      coverage_line("endpoint load", fmt::format("sends {} to {}, answers up to {}", fewest_sends,
                                                 coverage.max_sends_per_endpoint, most_answers)) +
      coverage_line("round",
                    fmt::format("{} of {} bytes a probe, every {:g} ms",
                                count_of(schedule.packets_per_probe, "packet"),
                                schedule.probe_bytes.value_or(0), schedule.round_interval_ms)) +
      coverage_line("bandwidth", fmt::format("{} in all, {} on the busiest link direction",
                                             bandwidth_text(coverage.total_bandwidth_bps),
                                             bandwidth_text(coverage.max_link_bandwidth_bps)));
  if (!coverage.min_detectable_loss_rate) return text;
  text += coverage_line("detectable loss", format_percent(*coverage.min_detectable_loss_rate) +
                                               " in one round, on the least probed direction");
  if (coverage.blind_spots.empty())
    return text + coverage_line("one host lost", "no other link goes blind");
  const BlindSpot& worst = coverage.blind_spots.front();
  return text + coverage_line("one host lost",
                              fmt::format("blinds up to {} (without {}: {})",
                                          count_of(worst.links.size(), "other link"), worst.host,
                                          some_link_names(topology, worst.links)));
}

std::string coverage_gaps_text(const Topology& topology, const Coverage& coverage) {
  const auto link_name = [&](LinkId link) { return topology.link(link).name; };
  const auto holds = [](const auto& sorted, std::uint32_t id) {
    return std::binary_search(sorted.begin(), sorted.end(), id);
  };
  std::vector<ArcId> blind_directions;
  for (const ArcId arc : coverage.uncovered_directions)
    if (!holds(coverage.uncovered_directions, opposite(arc))) blind_directions.push_back(arc);
  return short_list("Uncovered: no probe crosses these", coverage.uncovered, link_name) +
         short_list("Unverified: probes may cross these, but none can be shown to",
                    coverage.unverified, link_name) +
         short_list("Crossed one way only: nothing goes this way", blind_directions,
                    [&](ArcId arc) {
                      return link_name(link_of(arc)) + " from " +
                             topology.node(topology.tail(arc)).name;
                    }) +
         short_list("Ambiguous groups: a fault is found, but not which link has it",
                    coverage.ambiguous_groups,
                    [&](const auto& group) { return some_link_names(topology, group); });
}

std::string footprints_text(const Coverage& coverage) {
  std::string text;
  if (const std::uint64_t count = coverage.unpinned_count - coverage.hashed_count; count > 0)
    text += fmt::format(
        "\nSprayed: the packets of {} take all their paths. Only port counters can split a group\n"
        "of links that share them.\n",
        count_of(count, "probe"));
  if (coverage.hashed_count > 0)
    text += fmt::format(
        "\nHashed: {} may take several paths. Only the links on all of them count as covered.\n"
        "The rank and the groups hold if each is sent from many source ports.\n",
        count_of(coverage.hashed_count, "probe"));
  return text;
}

}  // namespace

std::string coverage_text(const Topology& topology, const Coverage& coverage) {
  return proof_text(coverage) + probing_cost_text(topology, coverage) +
         coverage_gaps_text(topology, coverage) + footprints_text(coverage);
}

std::string comparison_text(std::span<const PlanComparison> rows) {
  std::vector<std::vector<std::string>> table{{"plan", "probes", "most sends", "bandwidth", "rank",
                                               "covered", "identifiable", "localizable"}};
  bool has_bound = false;
  for (const PlanComparison& row : rows) {
    const auto figure = [&](std::uint32_t count) {
      return std::to_string(count) + (row.is_lower_bound ? "+" : "");
    };
    table.push_back(
        {row.name, std::to_string(row.probe_count), std::to_string(row.max_sends_per_endpoint),
         bandwidth_text(row.total_bandwidth_bps), figure(row.rank), figure(row.covered_count),
         figure(row.identifiable_count), figure(row.localizable_count)});
    has_bound = has_bound || row.is_lower_bound;
  }
  return format_table(table) + (has_bound ? "+ at least: the list was evaluated in part\n" : "");
}

}  // namespace fabricscope
