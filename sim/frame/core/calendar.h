#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "sim/frame/core/flat_array.h"
#include "sim/frame/core/frame.h"

namespace fabricscope::frames {

/// Events in the exact order of their times. Most go into a wheel of narrow buckets, each of which
/// is sorted when its turn comes. Those for the open bucket or beyond the wheel go into heaps.
class Calendar {
 public:
  static constexpr std::uint32_t bucket_count = 4096;
  static constexpr std::size_t lookahead = 32;

  explicit Calendar(Time least_bucket_width);

  /// Not before the last event that was taken. Returns the frame to fill in, before the next call.
  Frame& add(Time time) {
    const auto number = static_cast<std::uint64_t>(time) >> shift_;
    if (number - open_number_ - 1 >= bucket_count - 1) [[unlikely]]
      return add_outside(time);
    Bucket& bucket = buckets_[number % bucket_count];
    if (bucket.end % chunk_size == 0) [[unlikely]]
      extend(number % bucket_count);
    Event& event = slots_[bucket.end++];
    event.time = time;
    return event.frame;
  }

  /// Removes the next event, if it is due by `limit`. The pointer holds until the next call.
  const Event* take(Time limit) {
    if (cursor_ == open_count_ || open_[cursor_].time > std::min(limit, outside_time_))
      return take_slowly(limit);
    return &open_[cursor_++];
  }

  /// For prefetching: the events that come next, or past ones, up to the index `lookahead`.
  const Event* upcoming() const { return &open_[cursor_]; }
  bool is_empty() const {
    return cursor_ == open_count_ && filled_count_ == 0 && outside_time_ == no_time;
  }
  std::size_t size_bytes() const;

 private:
  static constexpr std::uint32_t chunk_size = 16;

  struct Bucket {
    /// The slot after its last event.
    std::uint32_t end = 0;
    std::uint32_t first_chunk = none;
    std::uint32_t chunk_count = 0;
  };
  struct Outsider {
    Time time;
    std::uint64_t order;
    Frame frame;
  };

  static bool comes_later(const Outsider& a, const Outsider& b);
  Frame& add_outside(Time time);
  void extend(std::uint64_t index);
  const Event* take_slowly(Time limit);
  const Event* take_outsider();
  std::uint64_t next_filled_number() const;
  void open(std::uint64_t number);
  template <typename Visit>
  void for_each(const Bucket& bucket, std::uint32_t left, Visit visit) const;

  int shift_;
  std::array<Bucket, bucket_count> buckets_;
  /// A bit for each bucket that holds events.
  std::array<std::uint64_t, bucket_count / 64> filled_{};
  std::uint32_t filled_count_ = 0;
  /// Chunks of events, which buckets take and give back. The one freed last is used first, as it is
  /// still in the cache.
  FlatArray<Event> slots_;
  std::vector<std::uint32_t> next_chunks_;
  std::uint32_t free_chunk_ = none;

  /// Counted from time 0. The wheel holds the buckets after it.
  std::uint64_t open_number_ = 0;
  std::vector<Event> open_;
  std::size_t open_count_ = 0;
  std::size_t cursor_ = 0;
  std::vector<std::uint32_t> places_;

  std::vector<Outsider> soon_;
  std::vector<Outsider> far_;
  std::uint64_t outsider_count_ = 0;
  /// Of the first event in either heap.
  Time outside_time_ = no_time;
  Event taken_;
};

}  // namespace fabricscope::frames
