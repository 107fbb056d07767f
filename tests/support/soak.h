#pragma once

#include <deque>
#include <set>

#include "scenarios/watch/fabric_watch.h"
#include "tests/support/changing_fabric.h"

namespace fabricscope {

/// Watches a fabric that is recabled, rebooted, rehashed and broken at random moments, several
/// things at once, and holds what is reported against what was done.
class Soak {
 public:
  struct Tally {
    std::map<std::string, std::uint64_t> event_counts;
    /// Faults that lasted ten rounds, and those of them that were named by then.
    std::uint64_t fault_count = 0;
    std::uint64_t named_count = 0;
    std::uint64_t finding_count = 0;
    /// Faults that were neither named nor unwatched, findings that name nothing faulty or the wrong
    /// cause, and cables that stayed unknown.
    std::vector<std::string> mistakes;
  };

  /// The watch is killed now and then, and resumes from the history, which keeps ten minutes of
  /// rounds and an hour of findings.
  Soak(std::uint64_t seed, std::uint32_t host_count, const std::string& history_path);

  void run(std::uint32_t round_count);
  const Tally& tally() const { return tally_; }

 private:
  using Cable = ChangingFabric::Cable;
  struct Trouble {
    /// The cable's two addresses.
    std::set<Address> ends;
    FindingKind kind = FindingKind::down;
    std::uint32_t first_round = 0;
    Instant end{};
    /// It is a fault that must be named, and no mere part of a move or a reboot.
    bool is_due = false;
  };

  Instant after(double low_s, double high_s);
  void schedule();
  void play(const std::string& event);
  Cable* idle_cable(std::vector<Cable>& cables);
  void break_cable(Cable& cable, FindingKind kind, Instant end, bool is_due,
                   const std::function<void()>& then = {});
  void reboot_host();
  void judge(const Finding& finding);
  void judge_faults();
  void judge_wiring();
  void blame(const std::string& text);

  Random random_;
  ChangingFabric fabric_;
  History history_;
  std::optional<FabricWatch> watch_;
  std::deque<Trouble> troubles_;
  std::set<const Cable*> busy_;
  /// Two leaves share two spines at least, so one uplink may be out.
  bool is_uplink_out_ = false;
  Instant last_rewiring_{};
  std::uint32_t round_ = 0;
  Tally tally_;
};

}  // namespace fabricscope
