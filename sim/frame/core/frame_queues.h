#pragma once

#include <vector>

#include "sim/frame/core/flat_array.h"
#include "sim/frame/core/frame.h"

namespace fabricscope::frames {

/// The cells of all first-in first-out queues of frames, in one array. The cell freed last is used
/// first, as it is still in the cache.
class FrameQueues {
 public:
  struct Queue {
    std::uint32_t first = none;
    std::uint32_t last = none;

    bool is_empty() const { return first == none; }
  };

  /// The frames that these two return hold until the next push.
  Frame& push(Queue& queue, const Frame& frame) {
    if (free_ == none) {
      free_ = static_cast<std::uint32_t>(cells_.size());
      cells_.emplace_back();
    }
    const std::uint32_t cell = free_;
    free_ = cells_[cell].next;
    cells_[cell].frame = frame;
    cells_[cell].next = none;
    cells_[cell].order = ++push_count_;
    (queue.is_empty() ? queue.first : cells_[queue.last].next) = cell;
    queue.last = cell;
    return cells_[cell].frame;
  }

  Frame& pop(Queue& queue) {
    Cell& cell = cells_[queue.first];
    const std::uint32_t next = cell.next;
    cell.next = free_;
    free_ = queue.first;
    queue.first = next;
    return cell.frame;
  }

  /// Whether one queue's first frame was pushed before another's.
  bool is_older(const Queue& one, const Queue& other) const {
    return static_cast<std::int32_t>(cells_[one.first].order - cells_[other.first].order) < 0;
  }

  template <typename Visit>
  void for_each(const Queue& queue, const Visit& visit) const {
    for (std::uint32_t cell = queue.first; cell != none; cell = cells_[cell].next)
      visit(cells_[cell].frame);
  }

  [[gnu::always_inline]] void prefetch(std::uint32_t cell) const { prefetch_item(cells_, cell); }
  /// What a queue's first frame came over; anything where it is empty.
  ArcId first_arc(const Queue& queue) const { return cells_[or_first(queue.first)].frame.arc; }
  std::size_t size_bytes() const { return cells_.size() * sizeof(Cell); }

 private:
  struct alignas(32) Cell {
    Frame frame;
    std::uint32_t next = none;
    std::uint32_t order = 0;
  };

  FlatArray<Cell> cells_{1};
  std::uint32_t free_ = 0;
  std::uint32_t push_count_ = 0;
};

}  // namespace fabricscope::frames
