#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/flow/queues/queues.h"

namespace fabricscope::fluid {

class Tape;

/// The queues over time, from time 0: they stand still, or a tape plays over and over.
struct Footage {
  using Visit = std::function<void(const Queues&, double seconds)>;

  /// Exactly one of these two is set.
  std::shared_ptr<const Queues> still;
  std::shared_ptr<const Tape> loop;
  /// Where in the loop time 0 falls.
  Duration offset{};

  const Queues& at(Duration time) const;
  /// Visits the queues between two times, each with how long it lasts times `factor`.
  void for_each(Duration from, Duration until, double factor, const Visit& visit) const;
};

/// Pieces of footage, one after the other.
class Tape {
 public:
  void append(const Footage& footage, Duration length);

  Duration length() const { return ends_.empty() ? Duration::zero() : ends_.back(); }
  /// Of the queues that it alone may be keeping.
  std::size_t size_bytes() const { return size_bytes_; }
  /// These two take times within its length.
  const Queues& at(Duration time) const;
  void for_each(Duration from, Duration until, double factor, const Footage::Visit& visit) const;

 private:
  std::size_t piece_at(Duration time) const;
  Duration start_of(std::size_t piece) const { return piece == 0 ? Duration() : ends_[piece - 1]; }

  std::vector<Footage> pieces_;
  std::vector<Duration> ends_;
  std::size_t size_bytes_ = 0;
};

}  // namespace fabricscope::fluid
