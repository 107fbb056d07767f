#pragma once

#include <set>

#include "sim/engine/engine.h"

namespace fabricscope {

/// The events that change the conditions under which traffic runs. Between two of them, what
/// repeats need not be simulated again.
class Agenda {
 public:
  explicit Agenda(Engine& engine) : engine_(engine) {}

  void at(Duration time, Engine::Callback callback) {
    const auto place = times_.insert(time);
    engine_.at(time, [this, place, callback = std::move(callback)] {
      times_.erase(place);
      ++change_count_;
      callback();
    });
  }

  /// `never` where nothing is planned.
  Duration next_change() const { return times_.empty() ? never : *times_.begin(); }
  std::uint64_t change_count() const { return change_count_; }

 private:
  Engine& engine_;
  std::multiset<Duration> times_;
  std::uint64_t change_count_ = 0;
};

}  // namespace fabricscope
