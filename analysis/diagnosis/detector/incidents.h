#pragma once

#include <deque>
#include <span>
#include <vector>

#include "analysis/diagnosis/causes/counter_history.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

struct RoundStamp {
  std::uint32_t round = 0;
  Instant time{};
};

struct IncidentChanges {
  std::vector<Finding> opened;
  std::vector<Finding> revised;
  std::vector<Finding> cleared;
};

/// Turns each round's verdicts into incidents that open once, hold and clear.
class Incidents {
 public:
  Incidents(const Context& context, const CounterHistory& counters)
      : context_(context),
        topology_(*context.topology),
        tuning_(context.tuning.incidents),
        counters_(counters) {}

  /// Called once for each tick, from 0.
  IncidentChanges update(Tick now, RoundStamp stamp, std::vector<Verdict> verdicts);
  /// All incidents by id, then the last round's suspects that are likelier than not.
  std::vector<Finding> findings() const;
  /// When the open incident at a verdict's place opened, or else the next tick.
  Tick open_since(const Verdict& verdict) const;
  /// The links that routing goes around because they, or a switch at their end, are down.
  std::vector<LinkId> detoured_links() const;
  /// The links that lose everything, or that routing has left, as of this round.
  std::vector<LinkId> dead_links() const;
  /// The links that have alone been named for this symptom for some rounds, and still are.
  std::vector<LinkId> settled_links(Symptom symptom) const;
  /// Ascending: the endpoints whose agents have been silent for some rounds, or whose only link is
  /// dead, or loses enough to hide a fault further on.
  std::vector<NodeId> unfit_endpoints() const;
  /// Takes over the ids and the starts of what an earlier process reported. What that left open
  /// stays so until it has gone without support for as long as any other.
  void adopt(std::span<const Finding> reported);
  /// Lower ids are those of incidents, and higher ones those of suspects.
  std::uint32_t next_id() const { return next_id_; }
  void limit_cleared(std::size_t count) { past_limit_ = count; }

 private:
  enum class LinkState { up, dead, detoured };
  struct Incident {
    Finding finding;
    /// The latest that supported it.
    Verdict verdict;
    Tick opened = 0;
    Tick supported = 0;
    /// When an outage elsewhere, a silent agent or a new wiring last took its probes. Those that
    /// replace them need rounds to show a delay.
    Tick interrupted = 0;
    LinkState state = LinkState::up;
    std::uint32_t outage_count = 0;
    /// What the last of those was put down to.
    std::vector<LinkId> down_links;
    /// Rounds in which it lost everything, and only some.
    std::uint32_t down_round_count = 0;
    std::uint32_t lossy_round_count = 0;
    /// The latter, since the last of the former.
    std::uint32_t lossy_run_count = 0;
    std::uint32_t hold_rounds = 0;
  };

  RoundStamp stamp_at(Tick tick) const;
  Finding finding_of(const Verdict& verdict) const;
  std::optional<Verdict> verdict_behind(const Finding& finding) const;
  Incident* find_by_place(const Verdict& verdict);
  bool is_mistaken_for(const Incident& incident, const Verdict& verdict,
                       std::span<const Verdict> verdicts) const;
  void place(const Verdict& verdict, std::span<const Verdict> verdicts, IncidentChanges& changes);
  void support(Incident& incident, Verdict verdict, IncidentChanges& changes);
  void follow_outages(Incident& incident, Verdict& verdict) const;
  void clear_quiet(IncidentChanges& changes);

  const Context& context_;
  const Topology& topology_;
  const Tuning::Incidents& tuning_;
  const CounterHistory& counters_;
  Tick now_ = 0;
  std::deque<RoundStamp> stamps_;
  /// Open, or cleared so lately that they may reopen.
  std::vector<Incident> recent_;
  std::deque<Finding> past_;
  std::size_t past_limit_ = 10'000;
  std::vector<Verdict> suspects_;
  /// Those of this round and the one before.
  std::vector<Verdict> new_outages_;
  std::uint32_t next_id_ = 0;
};

}  // namespace fabricscope::diagnosing
