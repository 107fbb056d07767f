#pragma once

#include <algorithm>
#include <vector>

#include "sim/frame/core/network.h"

namespace fabricscope::frames {

/// Finds the stretches in which every message keeps its pace, and jumps over them: the frames stand
/// still, queues and all, while each message is credited with what it would have sent. It compares
/// periods of doubling length, and starts afresh whenever a message starts or ends.
class SteadySkip {
 public:
  /// At a tolerance of 0 it never skips.
  SteadySkip(Network& network, const Transport& transport, double tolerance);

  /// When the frames must next stop for a look.
  Time next_look();
  void look();
  /// All that the network counts goes through here, before a look.
  void count(const Tally& tally) { tally_.add(tally); }

  /// How much can be skipped now.
  Time allowance() const {
    return network_.turnover() == turnover_ && is_steady_
               ? std::max<Time>(steady_until_ - network_.now(), 0)
               : 0;
  }
  /// Returns what would have been counted meanwhile.
  Tally skip(Time span);
  /// Of the period that the skipped time is taken to be like.
  Time sample_length() const { return sample_length_; }

 private:
  /// A connection at a look.
  struct Mark {
    std::uint64_t expected = 0;
    std::uint64_t sent_high = 0;
    Time delivered_at = 0;
    std::uint32_t cnp_count = 0;
    /// In frames per picosecond, over the period before, in which it may have had CNPs.
    double rate = 0;
    bool was_cut = false;
    /// What it is owed of a frame.
    double credit = 0;
  };
  /// What the last two periods allow.
  struct Verdict {
    double span = INFINITY;
    /// The summed rates of the messages that DCQCN cuts, in each of the two.
    double cut_before = 0;
    double cut_after = 0;
    double cut_backlog = 0;
    bool has_cuts = false;
  };

  Mark mark_of(ConnectionId id, const Mark& before) const;
  void judge(ConnectionId id, const Mark& before, const Mark& after, Verdict& verdict) const;
  void judge_cuts(Verdict& verdict) const;
  void restart();
  void begin_period(Time length);

  Network& network_;
  double tolerance_;
  /// DCQCN's rates rise in steps, so a shorter period says nothing of them.
  Time control_period_;

  std::uint64_t turnover_ = 0;
  double skipped_period_count_ = 0;
  Time period_start_ = 0;
  Time period_ = 0;
  std::uint32_t look_count_ = 0;
  std::uint64_t exposed_count_ = 0;
  /// By place among the active connections.
  std::vector<Mark> marks_;
  Tally tally_;

  bool is_steady_ = false;
  /// On the frames' clock, so it comes nearer with each skip. Frames played for probes count too.
  Time steady_until_ = 0;
  Tally sample_;
  Time sample_length_ = 0;
};

/// How long rate control takes to show its long-run behaviour.
Time settling_time(const Transport& transport);

}  // namespace fabricscope::frames
