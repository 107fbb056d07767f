#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/io/json_reader.h"
#include "topologies/metrics/metrics.h"

namespace fabricscope {

/// The defaults are round assumptions, not quotes. scenarios/studies/prices.json repeats them.
struct PriceList {
  std::string currency = "USD";
  /// One physical switch of the fabric's radix.
  double switch_price = 15000;
  /// One cable with its optics, unless its role has a price.
  double cable_price = 600;
  std::map<std::string, double> role_prices{{"nic", 250}, {"l1", 250}};
  /// Prices are for links of this rate, and grow in proportion to a fabric's mean link rate.
  /// Absent: they do not depend on it.
  std::optional<double> rate_gbps = 400;
};

/// Throws InputError.
PriceList read_price_list(const JsonValue& json);

double cost_of(const Topology& topology, const FabricMetrics& metrics, const PriceList& prices);

}  // namespace fabricscope
