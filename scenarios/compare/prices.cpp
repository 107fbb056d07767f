#include "scenarios/compare/prices.h"

#include <cmath>

#include "topologies/hardware/cables.h"
#include "topologies/metrics/tree_load.h"

namespace fabricscope {
namespace {

constexpr double max_price = 1e12;

}  // namespace

PriceList read_price_list(const JsonValue& json) {
  json.check_format("fabricscope.prices");
  json.allow_keys({"format", "version", "description", "currency", "switch", "cable",
                   "cable_by_role", "rate_gbps"});
  PriceList prices{json.text_or("currency", "USD"),
                   json.at("switch").number(0, max_price),
                   json.at("cable").number(0, max_price),
                   {},
                   std::nullopt};
  if (const auto roles = json.find("cable_by_role"))
    for (const auto& [role, price] : roles->members())
      prices.role_prices[role] = price.number(0, max_price);
  if (const auto rate = json.find("rate_gbps")) prices.rate_gbps = rate->number(1e-3, 1e6);
  return prices;
}

double cost_of(const Topology& topology, const FabricMetrics& metrics, const PriceList& prices) {
  const Hardware& hardware = metrics.hardware;
  double cost = static_cast<double>(hardware.physical_switch_count) * prices.switch_price +
                static_cast<double>(hardware.cable_count) * prices.cable_price;
  double rate_sum_gbps = 0;
  double rated_count = 0;
  const std::vector<std::uint32_t> cables = cables_by_link(topology);
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    const bool is_scale_up = metrics::is_scale_up(link);
    const bool is_cable = !is_scale_up && link.role != "board";
    if (const auto own = prices.role_prices.find(link.role); own != prices.role_prices.end())
      cost += cables[id] * (own->second - (is_cable ? prices.cable_price : 0));
    if (is_scale_up || cables[id] == 0) continue;
    rate_sum_gbps += link.rate_gbps;
    rated_count += cables[id];
  }
  if (prices.rate_gbps && rated_count > 0) cost *= rate_sum_gbps / rated_count / *prices.rate_gbps;
  return std::round(cost);
}

}  // namespace fabricscope
