#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace fabricscope {

/// Union-find in which a set goes by its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0U);
  }

  std::uint32_t find(std::uint32_t item) const {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }

  void join(std::uint32_t first, std::uint32_t second) {
    first = find(first);
    second = find(second);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  mutable std::vector<std::uint32_t> parents_;
};

}  // namespace fabricscope
