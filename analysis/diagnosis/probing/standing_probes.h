#pragma once

#include <span>
#include <vector>

#include "analysis/diagnosis/probing/prober.h"
#include "analysis/diagnosis/solver/footprints.h"

namespace fabricscope::diagnosing {

/// Probes with one measurement each.
struct Batch {
  std::vector<PlannedProbe> probes;
  std::vector<Measurement> measurements;
};

/// Sends the plan each round, and keeps it true to the routes.
///
/// A probe whose path routing has left keeps being sent from its old ports, and so shows when the
/// path comes back, and whether it works then.
class StandingProbes {
 public:
  /// `packets` are per round; fractions carry over. Witnesses get none.
  StandingProbes(Prober& prober, std::vector<PlannedProbe> probes, std::span<const double> packets,
                 std::uint32_t retrace_rounds);

  /// Gives all probes new ids, for a run that continues another.
  void renumber(ProbeId first_id);
  /// The first call enters the whole plan in the prober's record.
  Batch run_round();
  /// Has the next round trace all probes, and search for the lost paths.
  void look_again();
  /// Adds probes for what the plan no longer sees during an outage, in place of earlier ones.
  void plan_around(const Outage& outage);

  /// Bound one-way follow-ups along the paths of the flows that died, from their other ports. No
  /// new ones may bind there, since a blackhole can swallow the answers to traces.
  std::vector<PlannedProbe> twins_of_dead_flows() const;
  /// The bound round trips whose packets all cross a link, as follow-ups.
  std::vector<PlannedProbe> across(LinkId link, Footprints& footprints) const;
  /// Less witnesses and substitutes, by ascending id.
  std::vector<PlannedProbe> planned() const;
  std::vector<ProbeId> ids() const;
  bool has_lost_paths() const;
  /// In packets, with replies.
  double round_cost() const;

 private:
  enum class PathState {
    holds,
    /// Routing has left the path, for all source ports.
    lost,
    /// Its source ports are gone with a restarted agent, or its agent cannot look for others.
    portless,
  };
  struct Slot {
    PlannedProbe probe;
    double packets = 0;
    double credit = 0;
    PathState state = PathState::holds;
    bool is_substitute = false;
    /// It is one of a set that crosses every link, and is traced regularly.
    bool is_watched = false;
    /// An agent of it has been absent since its path was last sought, and so missed any new routes.
    bool was_away = false;
    /// In the last round.
    bool was_all_lost = false;
    bool lost_some = false;
    /// Of a probe that is only traced: the most links that its traces have got across.
    std::uint32_t reached_count = 0;
    /// Other ports for the same paths, used in turn to meet blackholes of some 5-tuples.
    std::vector<SourcePort> ports;
    std::vector<SourcePort> reply_ports;
  };
  /// This round's outcome for one slot.
  struct Outcome {
    Measurement measurement;
    bool is_traced = false;
    bool needs_ports = false;
    std::uint32_t reached_count = 0;
  };

  void choose_watched();
  void find_spare_ports();
  std::vector<Outcome> send();
  bool retrace(std::span<const std::size_t> chosen, std::vector<Outcome>& outcomes);
  void void_losses_on_the_move(std::vector<Outcome>& outcomes, bool has_moved);
  void check_routes(std::vector<Outcome>& outcomes);
  bool do_other_flows_pass(const PlannedProbe& probe, std::uint32_t hop);
  void add_testimony(std::vector<Outcome>& outcomes, Batch& batch);
  void rebind(const std::vector<Outcome>& outcomes, Batch& batch);

  Prober& prober_;
  std::vector<Slot> slots_;
  /// Room for a copy of each slot's probe, kept so that a round allocates no paths.
  std::vector<PlannedProbe> copies_;
  std::uint32_t retrace_rounds_;
  std::uint32_t round_count_ = 0;
  /// Also after routes moved, since they may have moved on while probes were bound anew.
  bool looks_again_ = false;
  bool seeks_lost_paths_ = false;
  Outage outage_;
  std::size_t portless_count_ = 0;
};

}  // namespace fabricscope::diagnosing
