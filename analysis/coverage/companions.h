#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace fabricscope::planning {

/// For each link, the items, such as hosts, that come with every probe across it.
class Companions {
 public:
  Companions(std::uint32_t link_count, std::uint32_t item_count)
      : lists_(link_count), is_met_(link_count), stamps_(item_count) {}

  /// Takes note of one probe. Both lists may hold repeats.
  void meet(std::span<const std::uint32_t> links, std::span<const std::uint32_t> items) {
    ++stamp_;
    distinct_.clear();
    for (const std::uint32_t item : items) {
      if (stamps_[item] != stamp_) distinct_.push_back(item);
      stamps_[item] = stamp_;
    }
    for (const std::uint32_t link : links) {
      if (is_met_[link])
        std::erase_if(lists_[link], [this](std::uint32_t item) { return stamps_[item] != stamp_; });
      else
        lists_[link] = distinct_;
      is_met_[link] = true;
    }
  }

  /// Empty for a link that no probe crosses.
  std::span<const std::uint32_t> of(std::uint32_t link) const { return lists_[link]; }

 private:
  std::vector<std::vector<std::uint32_t>> lists_;
  std::vector<bool> is_met_;
  std::vector<std::uint64_t> stamps_;
  std::uint64_t stamp_ = 0;
  std::vector<std::uint32_t> distinct_;
};

}  // namespace fabricscope::planning
