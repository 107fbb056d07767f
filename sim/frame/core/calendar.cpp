#include "sim/frame/core/calendar.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <tuple>

namespace fabricscope::frames {
namespace {

/// Smaller buckets are sorted by insertion alone.
constexpr std::uint32_t least_counted_size = 12;

void sort_by_insertion(std::span<Event> events) {
  for (std::size_t i = 1; i < events.size(); ++i) {
    if (events[i - 1].time <= events[i].time) continue;
    const Event event = events[i];
    std::size_t place = i;
    for (; place > 0 && events[place - 1].time > event.time; --place)
      events[place] = events[place - 1];
    events[place] = event;
  }
}

}  // namespace

Calendar::Calendar(Time least_bucket_width)
    : shift_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(least_bucket_width)))),
      open_(lookahead + 1) {}

bool Calendar::comes_later(const Outsider& a, const Outsider& b) {
  return std::tie(a.time, a.order) > std::tie(b.time, b.order);
}

[[gnu::noinline]] Frame& Calendar::add_outside(Time time) {
  const bool is_soon = static_cast<std::uint64_t>(time) >> shift_ <= open_number_;
  std::vector<Outsider>& heap = is_soon ? soon_ : far_;
  heap.push_back({time, outsider_count_++});
  std::push_heap(heap.begin(), heap.end(), comes_later);
  outside_time_ = std::min(outside_time_, time);
  // It has risen from the last place, by parents.
  std::size_t place = heap.size() - 1;
  while (heap[place].order != outsider_count_ - 1) place = (place - 1) / 2;
  return heap[place].frame;
}

[[gnu::noinline]] void Calendar::extend(std::uint64_t index) {
  if (free_chunk_ == none) {
    free_chunk_ = static_cast<std::uint32_t>(next_chunks_.size());
    next_chunks_.push_back(none);
    slots_.resize(slots_.size() + chunk_size);
  }
  const std::uint32_t chunk = free_chunk_;
  free_chunk_ = next_chunks_[chunk];
  Bucket& bucket = buckets_[index];
  if (bucket.chunk_count++ == 0) {
    bucket.first_chunk = chunk;
    filled_[index / 64] |= std::uint64_t{1} << index % 64;
    ++filled_count_;
  } else {
    next_chunks_[(bucket.end - 1) / chunk_size] = chunk;
  }
  bucket.end = chunk * chunk_size;
}

[[gnu::noinline]] const Event* Calendar::take_slowly(Time limit) {
  const Time bar = std::min(limit, outside_time_);
  if (cursor_ == open_count_) {
    const std::uint64_t last_number = static_cast<std::uint64_t>(bar) >> shift_;
    const std::uint64_t number = filled_count_ > 0 ? next_filled_number() : UINT64_MAX;
    if (number <= last_number) {
      open(number);
      if (open_[0].time <= bar) return &open_[cursor_++];
    } else if (bar != no_time) {
      open_number_ = std::max(open_number_, last_number);
    }
  }
  return outside_time_ <= limit && outside_time_ != no_time ? take_outsider() : nullptr;
}

const Event* Calendar::take_outsider() {
  const bool is_far = soon_.empty() || (!far_.empty() && comes_later(soon_[0], far_[0]));
  std::vector<Outsider>& heap = is_far ? far_ : soon_;
  std::pop_heap(heap.begin(), heap.end(), comes_later);
  taken_ = {heap.back().time, heap.back().frame};
  heap.pop_back();
  outside_time_ =
      std::min(soon_.empty() ? no_time : soon_[0].time, far_.empty() ? no_time : far_[0].time);
  return &taken_;
}

std::uint64_t Calendar::next_filled_number() const {
  for (std::uint64_t number = open_number_ + 1;; number += 64 - number % 64)
    if (const std::uint64_t bits = filled_[number % bucket_count / 64] >> number % 64; bits != 0)
      return number + std::countr_zero(bits);
}

template <typename Visit>
void Calendar::for_each(const Bucket& bucket, std::uint32_t left, Visit visit) const {
  std::uint32_t chunk = bucket.first_chunk;
  for (; left > 0; chunk = next_chunks_[chunk]) {
    const std::uint32_t count = std::min(left, chunk_size);
    if (left > chunk_size)
      for (std::uint32_t i = 0; i < chunk_size; i += 2)
        prefetch_item(slots_, next_chunks_[chunk] * chunk_size + i);
    for (std::uint32_t i = 0; i < count; ++i) visit(slots_[chunk * chunk_size + i]);
    left -= count;
  }
}

/// A counting sort on as many bits of the time as the bucket's size pays for, and then insertion.
void Calendar::open(std::uint64_t number) {
  const std::uint64_t index = number % bucket_count;
  Bucket& bucket = buckets_[index];
  const std::uint32_t count =
      (bucket.chunk_count - 1) * chunk_size + (bucket.end - 1) % chunk_size + 1;
  if (open_.size() <= count + lookahead) open_.resize(count + lookahead + 1);
  Event* const sorted = open_.data();
  const int bits = std::min(shift_, static_cast<int>(std::bit_width(count)) + 1);
  if (count < least_counted_size) {
    for_each(bucket, count, [next = sorted](const Event& event) mutable { *next++ = event; });
  } else {
    const int low_bits = shift_ - bits;
    const Time mask = (Time{1} << bits) - 1;
    places_.assign((std::size_t{1} << bits) + 1, 0);
    std::uint32_t* const places = places_.data();
    for_each(bucket, count,
             [&](const Event& event) { ++places[(event.time >> low_bits & mask) + 1]; });
    std::partial_sum(places_.begin(), places_.end(), places_.begin());
    for_each(bucket, count,
             [&](const Event& event) { sorted[places[event.time >> low_bits & mask]++] = event; });
  }
  if (count < least_counted_size || bits < shift_) sort_by_insertion({sorted, count});

  open_number_ = number;
  open_count_ = count;
  cursor_ = 0;
  next_chunks_[(bucket.end - 1) / chunk_size] = free_chunk_;
  free_chunk_ = bucket.first_chunk;
  bucket = {};
  filled_[index / 64] &= ~(std::uint64_t{1} << index % 64);
  --filled_count_;
}

std::size_t Calendar::size_bytes() const {
  return buckets_.size() * sizeof(Bucket) + (slots_.size() + open_.size()) * sizeof(Event) +
         (soon_.size() + far_.size()) * sizeof(Outsider);
}

}  // namespace fabricscope::frames
