#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fabricscope {

/// Something with a capacity: a link direction (under its ArcId), a shared port or a rate limit.
using ResourceId = std::uint32_t;

/// A stream of rate r takes r times `weight` of a resource.
struct Share {
  ResourceId resource;
  float weight;
};

/// Smaller weights are raised to this one, which stays clear of rounding in sums of weights.
inline constexpr float least_weight = 1e-8F;

/// Sums positive amounts per resource. Clearing and listing cost only as much as was added.
class ResourceTally {
 public:
  void add(ResourceId resource, double amount) {
    if (resource >= sums_.size()) sums_.resize(resource + 1);
    if (sums_[resource] == 0 && amount > 0) used_.push_back(resource);
    sums_[resource] += amount;
  }
  void add(std::span<const Share> shares, double amount) {
    for (const Share& share : shares) add(share.resource, share.weight * amount);
  }
  void add(const ResourceTally& other, double factor) {
    for (const ResourceId resource : other.used_) add(resource, other.sums_[resource] * factor);
  }
  void clear() {
    for (const ResourceId resource : used_) sums_[resource] = 0;
    used_.clear();
  }

  /// In the order in which they were first added.
  const std::vector<ResourceId>& used() const { return used_; }
  double operator[](ResourceId resource) const {
    return resource < sums_.size() ? sums_[resource] : 0;
  }

 private:
  std::vector<double> sums_;
  std::vector<ResourceId> used_;
};

}  // namespace fabricscope
