#include "topologies/generators/generate.h"

#include <array>

#include "model/text.h"
#include "topologies/generators/families.h"

namespace fabricscope {
namespace {

struct SpecKind {
  std::string_view name;
  Topology (*build)(generators::Spec&);
  /// Separated by spaces.
  std::string_view keys;
  std::string_view example;
};

constexpr std::string_view common_spec_keys =
    "rate_gbps mtu_bytes frame_overhead_bytes mac_latency_ns serdes_latency_ns wire_latency_ns "
    "switch_latency_ns routing radix";

constexpr std::array spec_kind_table{
    SpecKind{"spine-leaf", generators::spine_leaf,
             "leaves spines nics_per_leaf parallel_links planes rails uplink_gbps nics_per_server "
             "scale_up_gbps",
             "leaves=4,spines=2,nics_per_leaf=4"},
    SpecKind{"fat-tree", generators::fat_tree,
             "k endpoints taper planes nics_per_server scale_up_gbps", "k=8"},
    SpecKind{"hammingmesh", generators::hammingmesh, "board grid planes", "board=2x2,grid=16x16"},
    SpecKind{"torus", generators::torus, "dims wrap", "dims=4x4x4"},
};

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
    std::vector<std::string_view> keys = split_words(kind.keys);
    for (const std::string_view key : split_words(common_spec_keys)) keys.push_back(key);
    parsed.allow_keys(keys, kind.example);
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

}  // namespace fabricscope
