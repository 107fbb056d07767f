#include "cli/shared/topo_summary.h"

#include <fmt/core.h>

#include <set>

#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "model/io/text_table.h"
#include "model/routing/balance.h"
#include "topologies/generators/generate.h"
#include "topologies/metrics/metrics.h"
#include "topologies/metrics/port_split.h"

namespace fabricscope {
namespace {

std::string links_line(const FabricMetrics& metrics) {
  std::vector<std::string> classes;
  for (const auto& [role, count] : metrics.link_count_by_role)
    classes.push_back(fmt::format("{} {}", count, role));
  return std::to_string(metrics.link_count) +
         (classes.empty() ? "" : " (" + join(classes, ", ") + ")");
}

std::string bisection_line(const Bisection& bisection) {
  if (bisection.exact()) return fmt::format("{:.10g} Gb/s each way (exact)", bisection.gbps);
  const auto floor_gbps = static_cast<std::uint64_t>(bisection.lower_bound_gbps);
  return fmt::format("{:.10g} Gb/s each way (upper bound{})", bisection.gbps,
                     floor_gbps > 0 ? fmt::format("; at least {}", floor_gbps) : "");
}

std::string oversubscription_line(const FabricMetrics& metrics) {
  if (!metrics.oversubscription) return "undefined";
  return fmt::format("{}{:.4g}:1", metrics.oversubscription_exact ? "" : "at least ",
                     *metrics.oversubscription);
}

std::string hardware_line(const Hardware& hardware, std::uint32_t radix) {
  std::string cables = count_of(hardware.cable_count, "cable");
  if (hardware.physical_switch_count == 0) return cables;
  return fmt::format("{} of {} ports, {}",
                     count_of(hardware.physical_switch_count, "switch", "switches"), radix, cables);
}

std::string port_split_line(const PortSplit& split) {
  std::string ports = fmt::format("{} L1 + {} L2 of {}", split.l1_port_count, split.l2_port_count,
                                  split.port_count);
  if (split.relayed_chip_count == 0) return ports;
  return fmt::format("{}; {} with L2 relay for the other {}", ports,
                     count_of(split.l2_chip_count, "chip"), split.relayed_chip_count);
}

std::string dealing_line(const Fabric& fabric) {
  const Routing& routing = fabric.topology->data().routing;
  if (fabric.paths->sender_picks_links())
    return "one path a flow, on the link that its sender picks";
  if (!routing.spray) return "one hashed path a flow";
  const Balance balance = balance_of(routing);
  if (balance == Balance::even) return "dealt over all next hops";
  return balance == Balance::weighted ? "dealt by the capacity that is left"
                                      : "dealt by the capacity that is left and by queue depth";
}

std::string fabric_summary_text(const Fabric& fabric, const FabricMetrics& metrics) {
  const TopologyData& data = fabric.topology->data();
  const std::string bound = metrics.reach.exact ? "" : "at least ";
  std::vector<std::vector<std::string>> rows{
      {"fabric", spec_text(data.family)},
      {"routing", data.routing.kind + ", " + dealing_line(fabric)},
      {"endpoints", std::to_string(metrics.endpoint_count)},
      {"switches", std::to_string(metrics.switch_count)},
      {"links", links_line(metrics)},
      {"planes", std::to_string(metrics.plane_count)},
      {"diameter", bound + count_of(metrics.reach.diameter, "link")},
      {"unreachable pairs", bound + std::to_string(metrics.reach.unreachable_pair_count)},
      {"injection", fmt::format("{:g} Gb/s an endpoint", metrics.injection_gbps)},
      {"bisection", bisection_line(metrics.bisection)},
      {"oversubscription", oversubscription_line(metrics)},
      {"hardware", hardware_line(metrics.hardware, data.radix)}};
  if (const auto split = measure_port_split(fabric))
    rows.push_back({"chip ports", port_split_line(*split)});
  return format_table(rows);
}

void write_fabric_summary(JsonWriter& json, const Fabric& fabric, const FabricMetrics& metrics) {
  const TopologyData& data = fabric.topology->data();
  json.field("kind", data.family.kind);
  json.key("parameters").object([&] {
    for (const auto& [key, value] : data.family.parameters) json.field(key, value);
  });
  json.field("routing", data.routing.kind);
  json.field("spray", data.routing.spray);
  json.field("endpoint_count", metrics.endpoint_count);
  json.field("switch_count", metrics.switch_count);
  json.field("link_count", metrics.link_count);
  json.key("links_by_role").object([&] {
    for (const auto& [role, count] : metrics.link_count_by_role) json.field(role, count);
  });
  json.field("plane_count", metrics.plane_count);
  json.field("diameter", metrics.reach.diameter);
  json.field("unreachable_pair_count", metrics.reach.unreachable_pair_count);
  json.field("diameter_exact", metrics.reach.exact);
  json.field("injection_gbps", metrics.injection_gbps);
  json.field("bisection_gbps", metrics.bisection.gbps);
  json.field("bisection_exact", metrics.bisection.exact());
  json.field("bisection_lower_bound_gbps", metrics.bisection.lower_bound_gbps);
  json.field("oversubscription", metrics.oversubscription);
  json.field("oversubscription_exact", metrics.oversubscription_exact);
  json.field("radix", data.radix);
  json.field("physical_switch_count", metrics.hardware.physical_switch_count);
  json.field("cable_count", metrics.hardware.cable_count);
  if (const auto split = measure_port_split(fabric)) {
    json.field("l1_port_count", split->l1_port_count);
    json.field("l2_port_count", split->l2_port_count);
    json.field("l2_chip_count", split->l2_chip_count);
  }
}

}  // namespace

std::string topo_summary(const Fabric& fabric, bool as_json) {
  const FabricMetrics metrics = measure_fabric(*fabric.topology);
  if (!as_json) return fabric_summary_text(fabric, metrics);
  return json_object([&](JsonWriter& json) { write_fabric_summary(json, fabric, metrics); });
}

std::string topo_summary(const Inventory& inventory, bool as_json) {
  std::set<std::string_view> servers;
  std::set<std::string_view> super_pods;
  std::size_t address_count = 0;
  for (const InventoryDevice& device : inventory.devices) {
    if (!device.server.empty()) servers.insert(device.server);
    if (!device.super_pod.empty()) super_pods.insert(device.super_pod);
    address_count += device.addresses.size();
  }
  const std::size_t count = inventory.devices.size();
  if (!as_json)
    return format_table({{"inventory", inventory.format},
                         {"endpoints", std::to_string(count)},
                         {"servers", std::to_string(servers.size())},
                         {"super pods", std::to_string(super_pods.size())},
                         {"addresses", std::to_string(address_count)},
                         {"links", inventory.format.ends_with("2.0")
                                       ? "none: give the topology file with --hccl-topo"
                                       : "none: find them with 'fabricscope discover --cluster'"}});
  return json_object([&](JsonWriter& json) {
    json.field("kind", "inventory");
    json.field("source_format", inventory.format);
    json.field("endpoint_count", count);
    json.field("switch_count", 0);
    json.field("link_count", 0);
    json.field("diameter", 0);
    json.field("unreachable_pair_count", count * (count - 1) / 2);
    json.field("server_count", servers.size());
    json.field("super_pod_count", super_pods.size());
    json.field("address_count", address_count);
  });
}

}  // namespace fabricscope
