#include "model/io/coverage_file.h"

#include <array>
#include <limits>

namespace fabricscope {
namespace {

constexpr double largest_figure = std::numeric_limits<double>::max();

template <typename Owner>
using CountKey = std::pair<std::string_view, std::uint32_t Owner::*>;
constexpr std::array<CountKey<Coverage>, 7> coverage_counts{
    {{"link_count", &Coverage::link_count},
     {"covered_count", &Coverage::covered_count},
     {"identifiable_count", &Coverage::identifiable_count},
     {"localizable_count", &Coverage::localizable_count},
     {"rank", &Coverage::rank},
     {"max_rank", &Coverage::max_rank},
     {"max_sends_per_endpoint", &Coverage::max_sends_per_endpoint}}};
constexpr std::array<CountKey<PlanComparison>, 5> comparison_counts{
    {{"max_sends_per_endpoint", &PlanComparison::max_sends_per_endpoint},
     {"covered_count", &PlanComparison::covered_count},
     {"identifiable_count", &PlanComparison::identifiable_count},
     {"localizable_count", &PlanComparison::localizable_count},
     {"rank", &PlanComparison::rank}}};
constexpr std::array<std::pair<std::string_view, std::vector<LinkId> Coverage::*>, 3>
    coverage_link_lists{{{"uncovered", &Coverage::uncovered},
                         {"unverified", &Coverage::unverified},
                         {"unidentifiable", &Coverage::unidentifiable}}};

void write_link_list(JsonWriter& json, const Topology& topology, std::span<const LinkId> links) {
  json.array([&] {
    for (const LinkId link : links) json.value(topology.link(link).name);
  });
}

LinkId read_listed_link(const JsonValue& json, const Topology& topology) {
  const std::string name = json.text();
  return json.located([&] { return topology.link_named(name); });
}

NodeId read_listed_node(const JsonValue& json, const Topology& topology) {
  const std::string name = json.text();
  return json.located([&] { return topology.node_named(name); });
}

std::vector<LinkId> read_link_list(const JsonValue& json, const Topology& topology) {
  std::vector<LinkId> links;
  for (const JsonValue& item : json.items()) links.push_back(read_listed_link(item, topology));
  return links;
}

void write_costs(JsonWriter& json, const Coverage& coverage) {
  json.field("probe_count", coverage.probe_count);
  json.field("unpinned_count", coverage.unpinned_count);
  json.field("hashed_count", coverage.hashed_count);
  json.field("noise_gain", coverage.noise_gain);
  json.field("packets_per_probe", coverage.schedule.packets_per_probe);
  json.field("round_interval_ms", coverage.schedule.round_interval_ms);
  json.field("probe_bytes", coverage.schedule.probe_bytes);
  json.field("total_bandwidth_bps", coverage.total_bandwidth_bps);
  json.field("max_link_bandwidth_bps", coverage.max_link_bandwidth_bps);
  json.field("min_detectable_loss_rate", coverage.min_detectable_loss_rate);
}

/// Other tools may leave all of these out.
void read_costs(const JsonValue& json, Coverage& coverage) {
  const auto figure = [&](std::string_view key) -> std::optional<double> {
    const auto value = json.find(key);
    return value ? std::optional(value->number(0, largest_figure)) : std::nullopt;
  };
  if (const auto count = json.find("probe_count")) coverage.probe_count = count->count();
  if (const auto count = json.find("unpinned_count")) coverage.unpinned_count = count->count();
  if (const auto count = json.find("hashed_count")) coverage.hashed_count = count->count();
  ProbeSchedule& schedule = coverage.schedule;
  if (const auto count = json.find("packets_per_probe"))
    schedule.packets_per_probe = count->count();
  if (const auto count = json.find("probe_bytes")) schedule.probe_bytes = count->count();
  schedule.round_interval_ms = figure("round_interval_ms").value_or(schedule.round_interval_ms);
  coverage.noise_gain = figure("noise_gain");
  coverage.total_bandwidth_bps = figure("total_bandwidth_bps").value_or(0);
  coverage.max_link_bandwidth_bps = figure("max_link_bandwidth_bps").value_or(0);
  coverage.min_detectable_loss_rate = figure("min_detectable_loss_rate");
}

}  // namespace

void write_coverage(JsonWriter& json, const Topology& topology, const Coverage& coverage) {
  json.object([&] {
    for (const auto& [key, member] : coverage_counts) json.field(key, coverage.*member);
    write_costs(json, coverage);
    for (const auto& [key, member] : coverage_link_lists)
      write_link_list(json.key(key), topology, coverage.*member);
    json.key("uncovered_directions").objects(coverage.uncovered_directions, [&](ArcId arc) {
      json.field("link", topology.link(link_of(arc)).name);
      json.field("from", topology.node(topology.tail(arc)).name);
      json.field("to", topology.node(topology.head(arc)).name);
    });
    json.key("ambiguous_groups").array([&] {
      for (const auto& group : coverage.ambiguous_groups) write_link_list(json, topology, group);
    });
    json.key("blind_spots").objects(coverage.blind_spots, [&](const BlindSpot& spot) {
      json.field("host", spot.host);
      write_link_list(json.key("links"), topology, spot.links);
    });
    json.key("endpoint_loads").objects(coverage.loads, [&](const EndpointLoad& load) {
      json.field("endpoint", topology.node(load.endpoint).name);
      json.field("send_count", load.send_count);
      json.field("answer_count", load.answer_count);
    });
  });
}

Coverage read_coverage(const JsonValue& json, const Topology& topology) {
  const auto items = [&](std::string_view key) {
    const auto list = json.find(key);
    return list ? list->items() : std::vector<JsonValue>();
  };
  Coverage coverage;
  for (const auto& [key, member] : coverage_counts) coverage.*member = json.at(key).count();
  read_costs(json, coverage);
  for (const auto& [key, member] : coverage_link_lists)
    if (const auto list = json.find(key)) coverage.*member = read_link_list(*list, topology);
  for (const JsonValue& item : items("uncovered_directions")) {
    coverage.uncovered_directions.push_back(topology.arc_from(
        read_listed_node(item.at("from"), topology), read_listed_link(item.at("link"), topology)));
  }
  for (const JsonValue& item : items("ambiguous_groups"))
    coverage.ambiguous_groups.push_back(read_link_list(item, topology));
  for (const JsonValue& item : items("blind_spots"))
    coverage.blind_spots.push_back(
        {item.at("host").text(), read_link_list(item.at("links"), topology)});
  for (const JsonValue& item : items("endpoint_loads")) {
    coverage.loads.push_back({read_listed_node(item.at("endpoint"), topology),
                              item.at("send_count").count(), item.at("answer_count").count()});
  }
  return coverage;
}

void write_comparison(JsonWriter& json, std::span<const PlanComparison> rows) {
  json.objects(rows, [&](const PlanComparison& row) {
    json.field("name", row.name);
    json.field("probe_count", row.probe_count);
    for (const auto& [key, member] : comparison_counts) json.field(key, row.*member);
    json.field("total_bandwidth_bps", row.total_bandwidth_bps);
    json.field("is_lower_bound", row.is_lower_bound);
  });
}

std::vector<PlanComparison> read_comparison(const JsonValue& json) {
  std::vector<PlanComparison> rows;
  for (const JsonValue& item : json.items()) {
    PlanComparison& row = rows.emplace_back();
    row.name = item.at("name").string();
    row.probe_count = item.at("probe_count").integer(0, INT64_MAX);
    for (const auto& [key, member] : comparison_counts) row.*member = item.at(key).count();
    row.total_bandwidth_bps = item.at("total_bandwidth_bps").number(0, largest_figure);
    row.is_lower_bound = item.at("is_lower_bound").boolean();
  }
  return rows;
}

}  // namespace fabricscope
