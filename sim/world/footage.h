#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "model/basics/units.h"

namespace fabricscope {

template <typename Shot>
class Tape;

/// What a model keeps of the network over time, from time 0: one shot, or a tape that plays over
/// and over. A Shot has `size_bytes()`.
template <typename Shot>
struct Footage {
  using Visit = std::function<void(const Shot&, double seconds)>;
  struct Moment {
    const Shot& shot;
    /// From the shot's beginning.
    Duration offset;
  };

  /// Exactly one of these two is set.
  std::shared_ptr<const Shot> still;
  std::shared_ptr<const Tape<Shot>> loop;
  /// Where in it time 0 falls.
  Duration offset{};

  Moment locate(Duration time) const {
    return still ? Moment{*still, offset + time} : loop->locate((offset + time) % loop->length());
  }
  const Shot& at(Duration time) const { return locate(time).shot; }

  /// Visits the shots between two times, each with how long it lasts times `factor`.
  void for_each(Duration from, Duration until, double factor, const Visit& visit) const {
    if (still) return visit(*still, to_ns(until - from) / 1e9 * factor);
    const Duration length = loop->length();
    from += offset;
    until += offset;
    const std::int64_t turn_count = until / length - from / length;
    if (turn_count == 0) return loop->for_each(from % length, until % length, factor, visit);
    loop->for_each(from % length, length, factor, visit);
    if (turn_count > 1)
      loop->for_each({}, length, factor * static_cast<double>(turn_count - 1), visit);
    loop->for_each({}, until % length, factor, visit);
  }

  /// Each shot between two times once, with its seconds. They are in the order of their first
  /// showing, so that sums are rounded alike on every run.
  std::vector<std::pair<const Shot*, double>> shown(Duration from, Duration until) const {
    std::vector<std::pair<const Shot*, double>> shots;
    std::unordered_map<const Shot*, std::size_t> places;
    for_each(from, until, 1, [&](const Shot& shot, double seconds) {
      const auto [place, is_new] = places.try_emplace(&shot, shots.size());
      if (is_new) shots.emplace_back(&shot, 0);
      shots[place->second].second += seconds;
    });
    return shots;
  }
};

/// Pieces of footage, one after the other.
template <typename Shot>
class Tape {
 public:
  void append(const Footage<Shot>& footage, Duration length) {
    if (footage.still && !pieces_.empty() && pieces_.back().still == footage.still) {
      ends_.back() += length;
      return;
    }
    size_bytes_ += sizeof footage + (footage.still ? footage.still->size_bytes() : 0);
    ends_.push_back(this->length() + length);
    pieces_.push_back(footage);
  }

  Duration length() const { return ends_.empty() ? Duration::zero() : ends_.back(); }
  /// Of the shots that it alone may be keeping.
  std::size_t size_bytes() const { return size_bytes_; }

  /// These two take times within its length.
  typename Footage<Shot>::Moment locate(Duration time) const {
    const std::size_t piece = piece_at(time);
    return pieces_[piece].locate(time - start_of(piece));
  }
  void for_each(Duration from, Duration until, double factor,
                const typename Footage<Shot>::Visit& visit) const {
    for (std::size_t piece = piece_at(from); from < until; from = ends_[piece++]) {
      const Duration start = start_of(piece);
      pieces_[piece].for_each(from - start, std::min(until, ends_[piece]) - start, factor, visit);
    }
  }

 private:
  std::size_t piece_at(Duration time) const {
    return std::ranges::upper_bound(ends_, time) - ends_.begin();
  }
  Duration start_of(std::size_t piece) const { return piece == 0 ? Duration() : ends_[piece - 1]; }

  std::vector<Footage<Shot>> pieces_;
  std::vector<Duration> ends_;
  std::size_t size_bytes_ = 0;
};

}  // namespace fabricscope
