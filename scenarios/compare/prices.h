#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/json_reader.h"

namespace fabricscope {

/// What each piece of hardware costs, in money or in watts.
struct Tariff {
  /// A size that is absent makes no difference to the amount.
  struct Entry {
    std::optional<std::uint32_t> radix;
    std::optional<double> rate_gbps;
    double amount = 0;
  };

  /// No list is empty, and every type that is named has one.
  std::vector<Entry> switches;
  std::map<std::string, std::vector<Entry>> cables_by_type;
  /// That of cables whose role has none.
  std::string cable_type;
  std::map<std::string, std::string> cable_type_by_role;
};

struct PriceList {
  std::string currency;
  Tariff money;
  Tariff watts;
  /// Whether these are the built-in figures, and not a user's.
  bool is_money_assumed = false;
  bool is_power_assumed = false;
};

/// Round assumptions, not quotes. scenarios/studies/prices.json repeats them.
PriceList assumed_prices();

/// Throws InputError.
PriceList read_price_list(const JsonValue& json);

/// A warning for each entry that prices nothing, as after a slip in a role's name. `roles` are
/// those of the links that are priced.
std::vector<std::string> idle_price_warnings(const Tariff& tariff,
                                             std::span<const std::string_view> roles);

}  // namespace fabricscope
