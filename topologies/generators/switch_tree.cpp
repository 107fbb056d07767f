#include "topologies/generators/switch_tree.h"

#include "topologies/generators/builder.h"

namespace fabricscope::generators {

SwitchTree::SwitchTree(const Shape& shape) : ports_per_leaf_(shape.leaf_down_count) {
  if (shape.port_count <= shape.radix && shape.fewest_tiers == 1) {
    ports_per_leaf_ = shape.radix;
    tiers_.emplace_back();
    return;
  }
  Tier tier{.width = divide_up(shape.port_count, ports_per_leaf_), .up_count = shape.leaf_up_count};
  while (tier.width > shape.radix || tiers_.size() + 2 < shape.fewest_tiers) {
    const std::uint32_t pod_count = divide_up(tier.width, shape.radix / 2);
    tier.pod_size = divide_up(tier.width, pod_count);
    tier.parent_count = tier.up_count;
    tiers_.push_back(tier);
    tier = {.group_count = tier.group_count * tier.parent_count,
            .width = pod_count,
            .up_count = tier.pod_size};
  }
  tier.pod_size = tier.width;
  tier.parent_count = divide_up(tier.up_count, shape.radix / tier.width);
  tiers_.push_back(tier);
  tiers_.push_back({.group_count = tier.group_count * tier.parent_count});
}

std::uint64_t SwitchTree::switch_count() const {
  std::uint64_t count = 0;
  for (const Tier& tier : tiers_) count += tier.switch_count();
  return count;
}

std::uint64_t SwitchTree::link_count() const {
  std::uint64_t count = 0;
  for (const Tier& tier : tiers_) count += tier.switch_count() * tier.up_count;
  return count;
}

std::string SwitchTree::name_prefix(std::size_t tier) const {
  if (tier == 0) return "leaf";
  if (tier + 1 == tiers_.size()) return tier == 1 ? "spine" : "core";
  return tier == 1 ? "agg" : numbered("tier", tier + 1) + "_";
}

void SwitchTree::for_each_link(
    std::size_t tier, const std::function<void(std::uint32_t, std::uint32_t)>& visit) const {
  // Switch `place` of group `group` has the number place * group_count + group, which numbers
  // every tier pod by pod.
  const Tier& lower = tiers_[tier];
  const auto group_count = static_cast<std::uint32_t>(lower.group_count);
  for (std::uint32_t number = 0; number < lower.switch_count(); ++number) {
    const std::uint32_t pod = number / group_count / lower.pod_size;
    const std::uint32_t first = (pod * group_count + number % group_count) * lower.parent_count;
    for (std::uint32_t up = 0; up < lower.up_count; ++up)
      visit(number, first + up * lower.parent_count / lower.up_count);
  }
}

}  // namespace fabricscope::generators
