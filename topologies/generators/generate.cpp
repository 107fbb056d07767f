#include "topologies/generators/generate.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/text.h"
#include "topologies/generators/families.h"
#include "topologies/sg2262/generators.h"

namespace fabricscope {
namespace {

struct SpecKind {
  std::string_view name;
  Topology (*build)(generators::Spec&);
  /// Separated by spaces.
  std::string_view keys;
  std::string_view example;
  std::string_view hardware_keys = {};
};

constexpr std::string_view common_spec_keys =
    "rate_gbps mtu_bytes frame_overhead_bytes mac_latency_ns serdes_latency_ns wire_latency_ns "
    "switch_latency_ns routing probe_routing radix";
constexpr std::string_view sg2262_spec_keys =
    "mapping setup serdes_gbps itlv itlv_granularity aggregation d2d_gbps d2d_latency_ns";

constexpr std::array spec_kind_table{
    SpecKind{"spine-leaf", generators::spine_leaf,
             "leaves spines nics_per_leaf parallel_links planes rails uplink_gbps nics_per_server "
             "scale_up_gbps accelerators_per_nic switches",
             "leaves=4,spines=2,nics_per_leaf=4"},
    SpecKind{"fat-tree", generators::fat_tree,
             "k endpoints taper planes rails nics_per_server scale_up_gbps accelerators_per_nic "
             "switches",
             "k=8"},
    SpecKind{"hammingmesh", generators::hammingmesh,
             "board grid planes nics_per_server scale_up_gbps switches", "board=2x2,grid=16x16"},
    SpecKind{"torus", generators::torus, "dims wrap nics_per_server scale_up_gbps", "dims=4x4x4"},
    SpecKind{"sg2262-clos", sg2262::clos, "chips switches", "chips=64", sg2262_spec_keys},
    SpecKind{"sg2262-cube", sg2262::cube, "chips links_per_dim", "chips=8", sg2262_spec_keys},
    SpecKind{"sg2262-all2all-clos", sg2262::all2all_clos,
             "clusters chips_per_cluster l1 l1_dims l1_links l2_chips l2_links switches",
             "clusters=4,chips_per_cluster=4", sg2262_spec_keys},
    SpecKind{"sg2262-clos-clos", sg2262::clos_clos,
             "clusters chips_per_cluster l1_links l2_chips l2_links switches",
             "clusters=4,chips_per_cluster=32", sg2262_spec_keys},
    SpecKind{"sg2262-lowcost-all2all-clos", sg2262::lowcost_all2all_clos,
             "clusters chips_per_cluster l1 l1_dims l1_links l2_chips l2_links switches",
             "clusters=4,chips_per_cluster=4", sg2262_spec_keys},
    SpecKind{"sg2262-lowcost-clos-clos", sg2262::lowcost_clos_clos,
             "clusters chips_per_cluster l1_links l2_chips l2_links switches",
             "clusters=4,chips_per_cluster=32", sg2262_spec_keys},
};

std::vector<std::string_view> keys_of(const SpecKind& kind) {
  std::vector<std::string_view> keys;
  for (const std::string_view list : {kind.keys, kind.hardware_keys, common_spec_keys})
    for (const std::string_view key : split_words(list)) keys.push_back(key);
  return keys;
}

}  // namespace

std::vector<std::string_view> spec_kinds() {
  std::vector<std::string_view> names;
  names.reserve(spec_kind_table.size());
  for (const SpecKind& kind : spec_kind_table) names.push_back(kind.name);
  return names;
}

Topology generate(std::string_view spec) {
  generators::Spec parsed(spec);
  const std::string& name = parsed.family().kind;
  for (const SpecKind& kind : spec_kind_table) {
    if (kind.name != name) continue;
    parsed.allow_keys(keys_of(kind), kind.example);
    return kind.build(parsed);
  }
  parsed.fail("unknown kind of fabric " + quote(name) + "; " + suggest(name, spec_kinds()));
}

std::string spec_text(const Family& family) {
  std::string text = family.kind;
  char separator = ':';
  for (const auto& [key, value] : family.parameters) {
    text.append(1, separator).append(key).append("=").append(value);
    separator = ',';
  }
  return text;
}

std::string spec_with(std::string_view spec, std::string_view key, std::string_view value) {
  const std::size_t colon = spec.find(':');
  const std::string setting = fmt::format("{}={}", key, value);
  std::vector<std::string> settings;
  bool is_set = false;
  if (colon != std::string_view::npos) {
    for (const std::string_view old : split(spec.substr(colon + 1), ',')) {
      const bool is_key = trim(old.substr(0, old.find('='))) == key;
      if (!trim(old).empty()) settings.push_back(is_key ? setting : std::string(old));
      is_set = is_set || is_key;
    }
  }
  if (!is_set) settings.push_back(setting);
  return fmt::format("{}:{}", spec.substr(0, colon), join(settings, ","));
}

std::string spec_with_default(std::string_view spec, std::string_view key, std::string_view value) {
  const generators::Spec parsed(spec);
  const auto* kind = std::ranges::find(spec_kind_table, parsed.family().kind, &SpecKind::name);
  const bool is_open = kind != spec_kind_table.end() && !parsed.has(key) &&
                       std::ranges::count(keys_of(*kind), key) > 0;
  return is_open ? spec_with(spec, key, value) : std::string(spec);
}

}  // namespace fabricscope
