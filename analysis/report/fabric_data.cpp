#include "analysis/report/fabric_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "analysis/report/columns.h"
#include "model/basics/text.h"
#include "model/io/topology_file.h"

namespace fabricscope::report {
namespace {

/// From best to worst, in the order of the styles in web/map/colourings.js.
enum class LinkCoverage { identifiable, localizable, ambiguous, one_way, unverified, uncovered };

void write_node_columns(JsonWriter& json, const std::vector<Node>& nodes) {
  write_column(json, "name", nodes, &Node::name);
  write_column(json, "is_switch", nodes,
               [](const Node& node) { return node.kind == NodeKind::switch_node; });
  write_column(json, "layer", nodes, &Node::layer);
  write_column(json, "domain", nodes, &Node::domain);
  write_column(json, "server", nodes, &Node::server);
  write_column(json, "location", nodes, &Node::location);
  write_column(json, "coordinates", nodes, &Node::coordinates);
}

void write_link_columns(JsonWriter& json, const Topology& topology) {
  const std::vector<Link>& links = topology.data().links;
  write_column(json, "name", links, [&](const Link& link) {
    const bool is_default =
        link.name == topology.node(link.a).name + "--" + topology.node(link.b).name;
    return is_default ? std::string_view() : std::string_view(link.name);
  });
  write_column(json, "a", links, &Link::a);
  write_column(json, "b", links, &Link::b);
  write_column(json, "a_port", links, &Link::a_port);
  write_column(json, "b_port", links, &Link::b_port);
  write_column(json, "label", links, &Link::label);
  write_column(json, "role", links, &Link::role);
  write_column(json, "plane", links, &Link::plane);
  write_column(json, "rate_gbps", links, &Link::rate_gbps);
}

}  // namespace

std::string describe_size(const Topology& topology) {
  return fmt::format("{}, {}, {}", topology.data().family.kind,
                     count_of(topology.endpoints().size(), "endpoint"),
                     count_of(topology.link_count(), "link"));
}

void write_fabric_data(JsonWriter& json, const Topology& topology) {
  json.key("fabric").object([&] {
    json.field("family", topology.data().family.kind);
    json.key("nodes").object([&] { write_node_columns(json, topology.data().nodes); });
    json.key("links").object([&] { write_link_columns(json, topology); });
  });
}

void write_link_coverage(JsonWriter& json, const Topology& topology, const Coverage& coverage) {
  std::vector<LinkCoverage> states(topology.link_count(), LinkCoverage::identifiable);
  for (const LinkId link : coverage.unidentifiable) states[link] = LinkCoverage::localizable;
  for (const auto& group : coverage.ambiguous_groups)
    for (const LinkId link : group) states[link] = LinkCoverage::ambiguous;
  for (const ArcId arc : coverage.uncovered_directions)
    states[link_of(arc)] = LinkCoverage::one_way;
  for (const LinkId link : coverage.unverified) states[link] = LinkCoverage::unverified;
  for (const LinkId link : coverage.uncovered) states[link] = LinkCoverage::uncovered;
  json.key("coverage").object([&] {
    write_column(json, "state", states, [](LinkCoverage state) { return static_cast<int>(state); });
    json.field("ambiguous_groups", coverage.ambiguous_groups);
  });
}

void write_utilization(JsonWriter& json, const Topology& topology, const JsonValue& results) {
  const auto list = results.find("link_utilization");
  if (!list) return;
  const std::vector<JsonValue> items = list->items();
  if (items.empty()) return;
  if (items.size() != topology.link_count())
    list->fail(fmt::format("{} for {}; write the results again", count_of(items.size(), "value"),
                           count_of(topology.link_count(), "link")));
  write_column(json, "utilization", items, [](const JsonValue& item) {
    return rounded(item.number(0, std::numeric_limits<double>::max()), 3);
  });
}

Topology write_loaded_fabric(JsonWriter& json, const std::string& path, SameRun& same_run) {
  const JsonValue file = JsonValue::read(path);
  same_run.check(file);
  Topology topology = read_topology(file.at("topology"));
  write_fabric_data(json, topology);
  write_utilization(json, topology, file);
  return topology;
}

}  // namespace fabricscope::report
