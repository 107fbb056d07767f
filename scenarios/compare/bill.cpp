#include "scenarios/compare/bill.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "model/graph/link_roles.h"

namespace fabricscope {
namespace {

struct Charge {
  double amount = 0;
  bool is_scaled = false;
};

struct BillLine {
  /// Absent for switches.
  std::optional<std::string> role;
  double rate_gbps = 0;
  std::uint64_t count = 0;
  Charge money;
  Charge watts;

  double total(const Charge& each) const { return static_cast<double>(count) * each.amount; }
};

Charge charge_for(std::span<const Tariff::Entry> entries, std::uint32_t radix, double rate_gbps) {
  const auto factors = [&](const Tariff::Entry& entry) {
    return std::pair(static_cast<double>(radix) / entry.radix.value_or(radix),
                     rate_gbps / entry.rate_gbps.value_or(rate_gbps));
  };
  const auto distance = [&](const Tariff::Entry& entry) {
    const auto [by_ports, by_rate] = factors(entry);
    return std::abs(std::log(by_ports)) + std::abs(std::log(by_rate));
  };
  const Tariff::Entry& entry = *std::ranges::min_element(entries, {}, distance);
  const auto [by_ports, by_rate] = factors(entry);
  return {entry.amount * by_ports * by_rate, distance(entry) > 1e-9};
}

/// What comes with the accelerators is free, unless its role has a type.
Charge cable_charge(const Tariff& tariff, const std::string& role, double rate_gbps) {
  const auto own = tariff.cable_type_by_role.find(role);
  const bool has_type = own != tariff.cable_type_by_role.end();
  if (!has_type && !is_bought(role)) return {};
  return charge_for(tariff.cables_by_type.at(has_type ? own->second : tariff.cable_type), 1,
                    rate_gbps);
}

}  // namespace

void write_bill(JsonWriter& json, const Hardware& hardware, const PriceList& prices) {
  std::vector<BillLine> lines;
  lines.reserve(hardware.switches.size() + hardware.cables.size());
  for (const auto& [rate_gbps, count] : hardware.switches)
    lines.push_back({std::nullopt, rate_gbps, count,
                     charge_for(prices.money.switches, hardware.radix, rate_gbps),
                     charge_for(prices.watts.switches, hardware.radix, rate_gbps)});
  for (const auto& [kind, count] : hardware.cables) {
    const auto& [role, rate_gbps] = kind;
    BillLine line{role, rate_gbps, count, cable_charge(prices.money, role, rate_gbps),
                  cable_charge(prices.watts, role, rate_gbps)};
    if (is_bought(role) || line.money.amount + line.watts.amount > 0)
      lines.push_back(std::move(line));
  }
  double cost = 0;
  double power_watts = 0;
  for (const BillLine& line : lines) {
    cost += line.total(line.money);
    power_watts += line.total(line.watts);
  }
  json.field("cost", std::round(cost));
  json.field("power_watts", std::round(power_watts));
  json.key("bill").objects(lines, [&](const BillLine& line) {
    json.field("item", line.role ? "cable" : "switch");
    line.role ? json.field("role", line.role) : json.field("radix", hardware.radix);
    json.field("rate_gbps", line.rate_gbps);
    json.field("item_count", line.count);
    json.field("cost", line.total(line.money));
    json.field("power_watts", line.total(line.watts));
    json.field("scaled", line.money.is_scaled || line.watts.is_scaled);
  });
}

}  // namespace fabricscope
