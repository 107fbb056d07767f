#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "analysis/diagnosis/causes/spell.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// What the ports at its two ends say of one direction of a link in one round.
struct ArcTraffic {
  /// The share of its rate that it carried.
  double fill = 0;
  bool is_paused = false;
  /// The port that it arrives at told both its load and the pauses that it sent.
  bool is_told_by_head = false;
};

/// Finds where pauses begin. They spread from a queue back to the senders, so probes and counters
/// show most where the queue is not. Its link runs full, is not paused itself, and leaves a node
/// that pauses its inputs.
class PauseRoots {
 public:
  explicit PauseRoots(const Context& context)
      : topology_(*context.topology), tuning_(context.tuning) {}

  /// Once for each tick, from 0. `has_no_queue` says whether probes rule out a queue on a link.
  void add_round(Tick now, const std::map<ArcId, ArcTraffic>& traffic,
                 const std::function<bool(LinkId)>& has_no_queue);
  /// Of all queues but a job's own bottlenecks, which are a note.
  std::vector<Verdict> verdicts() const;
  /// Whether a node at the link pauses its inputs, as it does when a queue of its own is full.
  bool may_hold_queue(LinkId link) const;
  /// Whether the pauses of a verdict's queue reach back to a node at the link.
  bool holds_up(LinkId link) const;
  void add_notes(std::vector<Note>& notes) const;

 private:
  /// A node that pauses this round, and the links out of it that may be why.
  struct Root {
    NodeId node = 0;
    std::vector<ArcId> arcs;
    double fill = 0;
    std::size_t paused_count = 0;
    /// Another of its links is paused or unwatched, so the queue may stand further on.
    bool may_be_further = false;
  };

  Root root_at(NodeId node, const std::map<ArcId, ArcTraffic>& traffic,
               const std::function<bool(LinkId)>& has_no_queue) const;
  bool is_usual(const Root& root) const;
  bool is_pausing(NodeId node) const;
  void follow_pauses(const std::map<ArcId, ArcTraffic>& traffic);

  const Topology& topology_;
  const Tuning& tuning_;
  Tick now_ = 0;
  std::map<ArcId, Spell> full_;
  std::map<NodeId, Spell> pausing_;
  std::map<ArcId, Spell> queued_;
  /// Those that have held a queue since the start beside others, or began to along with many,
  /// until they have been without one for long.
  std::set<ArcId> usual_;
  std::vector<Root> roots_;
  /// The nodes that pause because of those that are not usual, theirs included.
  std::set<NodeId> held_;
};

}  // namespace fabricscope::diagnosing
