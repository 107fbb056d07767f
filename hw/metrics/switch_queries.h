#pragma once

#include <map>
#include <string>

#include "model/io/json_reader.h"

namespace fabricscope::hw {

/// How to ask Prometheus about switch ports. The defaults fit snmp_exporter's `if_mib` module.
struct SwitchQueries {
  /// The labels that name a series' switch and port.
  std::string switch_label = "instance";
  std::string port_label = "ifName";
  /// The fabric's names for values of `switch_label`, where those are neither name nor address.
  std::map<std::string, std::string> switch_names;
  /// By the name of a column of counters.csv. A count's gives events a second, and `rate_gbps` the
  /// port's rate, or 0 while it is down.
  std::map<std::string, std::string> queries{
      {"crc_error_count", "irate(ifInErrors[5m]) > 0"},
      {"discard_count", "irate(ifOutDiscards[5m]) > 0"},
      {"received_count", "irate(ifHCInUcastPkts[5m])"},
      {"received_gbps", "irate(ifHCInOctets[5m]) * 8 / 1e9"},
      {"sent_gbps", "irate(ifHCOutOctets[5m]) * 8 / 1e9"},
      {"rate_gbps", "ifHighSpeed / 1000 * (ifOperStatus == bool 1)"}};
  std::chrono::seconds interval{5};
};

/// Keys that are left out keep their defaults, and an empty query is not asked.
SwitchQueries read_switch_queries(const JsonValue& json);

}  // namespace fabricscope::hw
