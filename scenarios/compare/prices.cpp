#include "scenarios/compare/prices.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr double max_amount = 1e12;

constexpr std::string_view assumed_price_text = R"({
  "switches": [
    {"radix": 32, "rate_gbps": 400, "price": 8000, "power_watts": 500},
    {"radix": 64, "rate_gbps": 400, "price": 15000, "power_watts": 900},
    {"radix": 128, "rate_gbps": 400, "price": 30000, "power_watts": 1600},
    {"radix": 64, "rate_gbps": 800, "price": 30000, "power_watts": 1600}],
  "cables": [
    {"type": "copper", "rate_gbps": 400, "price": 250, "power_watts": 0},
    {"type": "optical", "rate_gbps": 400, "price": 600, "power_watts": 20},
    {"type": "optical", "rate_gbps": 800, "price": 1200, "power_watts": 32}],
  "cable_type": "optical",
  "cable_type_by_role": {"nic": "copper", "l1": "copper"}})";

double read_port_rate(const JsonValue& json) { return json.number(1e-3, 1e6); }

void add_entry(const JsonValue& item, std::optional<std::uint32_t> radix,
               std::string_view amount_key, std::vector<Tariff::Entry>& entries) {
  const double rate_gbps = read_port_rate(item.at("rate_gbps"));
  const auto is_same = [&](const Tariff::Entry& entry) {
    return entry.radix == radix && entry.rate_gbps == rate_gbps;
  };
  if (std::ranges::any_of(entries, is_same)) item.fail("this one is listed twice; keep one");
  entries.push_back({radix, rate_gbps, item.at(amount_key).number(0, max_amount)});
}

Tariff read_tariff(const JsonValue& json, std::string_view amount_key) {
  Tariff tariff;
  for (const char* key : {"switches", "cables"})
    if (json.at(key).items().empty()) json.at(key).fail("the list is empty; add an entry");
  for (const JsonValue& item : json.at("switches").items()) {
    item.allow_keys({"radix", "rate_gbps", "price", "power_watts"});
    add_entry(item, item.at("radix").count(2, 1 << 20), amount_key, tariff.switches);
  }
  for (const JsonValue& item : json.at("cables").items()) {
    item.allow_keys({"type", "rate_gbps", "price", "power_watts"});
    add_entry(item, std::nullopt, amount_key, tariff.cables_by_type[item.at("type").string()]);
  }
  std::vector<std::string_view> types;
  types.reserve(tariff.cables_by_type.size());
  for (const auto& [type, entries] : tariff.cables_by_type) types.emplace_back(type);
  const auto read_type = [&](const JsonValue& name) {
    if (!tariff.cables_by_type.contains(name.string()))
      name.fail("no cable has this type; " + suggest(name.string(), types));
    return name.string();
  };
  tariff.cable_type = read_type(json.at("cable_type"));
  if (const auto roles = json.find("cable_type_by_role"))
    for (const auto& [role, type] : roles->members())
      tariff.cable_type_by_role[role] = read_type(type);
  return tariff;
}

/// The short form: one price for a switch, one for a cable, and one for each role that differs.
Tariff read_flat_tariff(const JsonValue& json) {
  std::optional<double> rate_gbps;
  if (const auto rate = json.find("rate_gbps")) rate_gbps = read_port_rate(*rate);
  const auto priced = [](const JsonValue& price, std::optional<double> at_gbps) {
    return std::vector<Tariff::Entry>{{std::nullopt, at_gbps, price.number(0, max_amount)}};
  };
  Tariff tariff{priced(json.at("switch"), rate_gbps), {{"", priced(json.at("cable"), rate_gbps)}}};
  if (const auto roles = json.find("cable_by_role")) {
    for (const auto& [role, price] : roles->members()) {
      const std::string& type = tariff.cable_type_by_role[role] = "for " + role;
      tariff.cables_by_type[type] = priced(price, role == "scale-up" ? std::nullopt : rate_gbps);
    }
  }
  return tariff;
}

bool states_power(const JsonValue& json) {
  const auto has_power = [](const JsonValue& item) { return item.find("power_watts").has_value(); };
  return std::ranges::any_of(json.at("switches").items(), has_power) ||
         std::ranges::any_of(json.at("cables").items(), has_power);
}

}  // namespace

PriceList assumed_prices() {
  const JsonValue json = JsonValue::parse({"built-in prices", std::string(assumed_price_text)});
  return {"USD", read_tariff(json, "price"), read_tariff(json, "power_watts"), true, true};
}

PriceList read_price_list(const JsonValue& json) {
  json.check_format("fabricscope.prices");
  PriceList prices = assumed_prices();
  prices.currency = json.text_or("currency", prices.currency);
  prices.is_money_assumed = false;
  if (!json.find("switches") && !json.find("cables")) {
    json.allow_keys({"format", "version", "description", "currency", "switch", "cable",
                     "cable_by_role", "rate_gbps"});
    prices.money = read_flat_tariff(json);
    return prices;
  }
  for (const char* key : {"switch", "cable", "cable_by_role", "rate_gbps"})
    if (const auto flat = json.find(key))
      flat->fail("this key does not go with the lists 'switches' and 'cables'; keep one form");
  json.allow_keys({"format", "version", "description", "currency", "switches", "cables",
                   "cable_type", "cable_type_by_role"});
  prices.money = read_tariff(json, "price");
  prices.is_power_assumed = !states_power(json);
  if (!prices.is_power_assumed) prices.watts = read_tariff(json, "power_watts");
  return prices;
}

std::vector<std::string> idle_price_warnings(const Tariff& tariff,
                                             std::span<const std::string_view> roles) {
  const Tariff assumed = assumed_prices().money;
  std::vector<std::string> warnings;
  std::set<std::string> used_types{tariff.cable_type};
  for (const auto& [role, type] : tariff.cable_type_by_role) {
    used_types.insert(type);
    // A copy of the built-in list keeps its roles, whatever is compared.
    if (std::ranges::count(roles, role) == 0 && !assumed.cable_type_by_role.contains(role))
      warnings.push_back(fmt::format("the prices name the role {}, which no link has; {}",
                                     quote(role), suggest(role, roles)));
  }
  for (const auto& [type, entries] : tariff.cables_by_type)
    if (!used_types.contains(type))
      warnings.push_back(fmt::format(
          "no cable is priced as {}; name it in cable_type or cable_type_by_role", quote(type)));
  return warnings;
}

}  // namespace fabricscope
