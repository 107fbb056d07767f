#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace fabricscope::generators {

/// A folded Clos network of switches, as numbers alone.
class SwitchTree {
 public:
  struct Shape {
    /// Ports offered to endpoints.
    std::uint32_t port_count = 0;
    std::uint32_t radix = 0;
    std::uint32_t leaf_down_count = 0;
    std::uint32_t leaf_up_count = 0;
    std::uint32_t fewest_tiers = 1;
  };
  /// Each pod is `pod_size` switches of this tier under `up_count` switches of the next. The top
  /// tier has no links up, and the tier below it is one pod.
  struct Tier {
    /// Separate Clos networks, each of `width` switches here.
    std::uint64_t group_count = 1;
    std::uint32_t width = 1;
    std::uint32_t pod_size = 1;
    std::uint32_t up_count = 0;
    /// Switches above each pod. Where they are fewer than `up_count`, links run in parallel.
    std::uint32_t parent_count = 0;
    std::uint64_t switch_count() const { return group_count * width; }
  };

  /// As many tiers as the radix needs. Above the leaves no tier is oversubscribed.
  explicit SwitchTree(const Shape& shape);
  static SwitchTree non_blocking(std::uint32_t port_count, std::uint32_t radix) {
    return SwitchTree({port_count, radix, radix / 2, radix / 2});
  }

  /// From the leaves up.
  const std::vector<Tier>& tiers() const { return tiers_; }
  std::uint64_t switch_count() const;
  /// Links between switches.
  std::uint64_t link_count() const;
  /// What the names of a tier's switches start with.
  std::string name_prefix(std::size_t tier) const;
  /// That of the links from a tier up.
  static std::string_view role_above(std::size_t tier) { return tier == 0 ? "uplink" : "core"; }
  std::uint32_t ports_per_leaf() const { return ports_per_leaf_; }
  std::uint32_t leaf_of(std::uint32_t port) const { return port / ports_per_leaf_; }
  /// Visits each link from a tier up, by the numbers of its switches within their tiers.
  void for_each_link(std::size_t tier,
                     const std::function<void(std::uint32_t, std::uint32_t)>& visit) const;

 private:
  std::uint32_t ports_per_leaf_;
  std::vector<Tier> tiers_;
};

}  // namespace fabricscope::generators
