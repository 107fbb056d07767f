#pragma once

#include <set>

#include "sim/engine/engine.h"

namespace fabricscope::traffic {

/// The events that change the conditions under which steps run. Between two of them, a repeated
/// step need not be simulated again.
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

  Duration next_change() const { return times_.empty() ? Duration::max() : *times_.begin(); }
  std::uint64_t change_count() const { return change_count_; }

 private:
  Engine& engine_;
  std::multiset<Duration> times_;
  std::uint64_t change_count_ = 0;
};

}  // namespace fabricscope::traffic
