#pragma once

#include <functional>
#include <map>
#include <set>

#include "model/graph/ids.h"
#include "sim/engine/agenda.h"

namespace fabricscope {

/// Which links the routes avoid. Routing takes in a link's new state once that has lasted for the
/// time of reconvergence. So it never goes around a shorter outage, and takes a link back only
/// after it has stayed up.
class RouteConvergence {
 public:
  RouteConvergence(Agenda& agenda, std::function<void()> on_change)
      : agenda_(agenda), on_change_(std::move(on_change)) {}

  /// The routes follow at `due`, unless the link changes again before then.
  void link_changed(LinkId link, bool is_down, Duration due) {
    const std::uint64_t change = ++change_counts_[link];
    if (avoided_.contains(link) == is_down) return;
    agenda_.at(due, [this, link, is_down, change] {
      if (change_counts_[link] != change) return;
      avoided_.erase(link);
      if (is_down) avoided_.insert(link);
      on_change_();
    });
  }

  std::vector<LinkId> avoided() const { return {avoided_.begin(), avoided_.end()}; }

 private:
  Agenda& agenda_;
  std::function<void()> on_change_;
  std::map<LinkId, std::uint64_t> change_counts_;
  std::set<LinkId> avoided_;
};

}  // namespace fabricscope
