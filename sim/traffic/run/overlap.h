#pragma once

#include <set>
#include <unordered_set>
#include <vector>

#include "model/basics/units.h"
#include "sim/world/share.h"

namespace fabricscope::traffic {

/// Says how much exchanges slow each other, from the share of its time for which each keeps each
/// resource busy when alone. Two exchanges are taken to meet on the resource that both together
/// load most, which is shared out max-min fairly among all that are on it.
class Overlap {
 public:
  /// Exchanges are numbered from 0 in the order of these calls.
  void add(const ResourceTally& busy_ns, Duration length);
  /// How many copies of an exchange are running: a half where half of its groups are at it.
  void set_count(std::uint32_t exchange, double count);
  /// The running exchanges whose speed may have changed since the last call. Alone it is 1.
  std::vector<std::pair<std::uint32_t, double>> new_speeds();

 private:
  struct Rival {
    std::uint32_t exchange;
    ResourceId resource;
  };
  struct Use {
    /// Sorted by resource.
    std::vector<Share> shares;
    double busiest = 0;
    double count = 0;
    double settled_count = 0;
    /// Of those that it has run beside so far.
    std::vector<Rival> rivals;

    double at(ResourceId resource) const;
  };

  void meet(std::uint32_t first, std::uint32_t second);
  double speed_of(const Use& use) const;

  std::vector<Use> uses_;
  std::set<std::uint32_t> running_;
  std::vector<std::uint32_t> touched_;
  std::unordered_set<std::uint64_t> met_;
};

}  // namespace fabricscope::traffic
