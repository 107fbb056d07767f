#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/diagnosis/causes/pause_roots.h"
#include "analysis/diagnosis/causes/spell.h"
#include "analysis/diagnosis/detector/verdict.h"
#include "model/probing/round_record.h"

namespace fabricscope::diagnosing {

/// Reaches verdicts from what ports count and report, with no probe. Errors, discards and pauses
/// are judged as rates, against the port's traffic and against its peers.
class PortWatch {
 public:
  explicit PortWatch(const Context& context);

  /// Once for each tick, from 0. `background` is the loss rate of a healthy link.
  void add_round(Tick now, double seconds, double background,
                 std::span<const CounterRecord> records);
  /// What a port said some rounds ago may be stale, so it is not down if its link `has_carried`
  /// this round's probes.
  std::vector<Verdict> verdicts(const std::function<bool(LinkId)>& has_carried) const;
  /// Of this round, where a port counted pauses or told its load.
  const std::map<ArcId, ArcTraffic>& traffic() const { return traffic_; }
  /// Whether a port at a link reports a rate, and it is the right one.
  bool reports_full_rate(LinkId link) const;
  /// Those that one reports slow, ascending.
  std::vector<LinkId> slow_links() const;
  void add_notes(std::vector<Note>& notes) const;

 private:
  struct Port {
    NodeId node = 0;
    /// Several, where links share it or the rows do not say which port they mean.
    std::vector<LinkId> links;
    double nominal_gbps = 0;
    std::optional<double> rate_gbps;
    double top_gbps = 0;
    /// What its peers make of their nominal rates, times its own. 0: they do not agree.
    double peers_gbps = 0;
    Tick rate_since = 0;
    Spell errors;
    Spell discards;
    /// Those that it sent, and those that it received.
    Spell pauses;
    Spell holds;
    /// Whether its errors were judged against counted frames, and not against a full link's.
    bool counts_frames = false;
    /// The rounds of the window in which it went down, and how often.
    std::deque<std::pair<Tick, std::uint64_t>> downs;
    std::uint64_t down_count = 0;
  };
  using Rated = std::vector<std::pair<Port*, const CounterRecord*>>;

  Port& port_of(const CounterRecord& record);
  template <typename RateOf>
  void judge(const Rated& rows, std::uint64_t Counters::*counter, Spell Port::*spell, double least,
             const RateOf& rate_of);
  void compare_rates();
  void add_traffic(const Port& port, const CounterRecord& record, double bits);
  bool is_slow(const Port& port) const;
  bool is_open(const Spell& spell) const;
  Verdict verdict_at(const Port& port, Symptom symptom, FindingKind kind, Tick first, Tick last,
                     const std::string& deed) const;
  void add_state_verdicts(const Port& port, bool is_down, std::vector<Verdict>& verdicts) const;
  void merge_dead_nodes(std::vector<Verdict>& verdicts) const;
  Verdict verdict_on(const Port& port, const Spell& spell, Symptom symptom, FindingKind kind,
                     std::string_view event) const;
  void add_pause_verdicts(std::vector<Verdict>& verdicts) const;
  void add_loss_verdicts(const Port& port, std::vector<Verdict>& verdicts) const;

  const Topology& topology_;
  const Tuning& tuning_;
  Tick now_ = 0;
  /// The ports that the fabric has: of switches, and of endpoints.
  std::array<std::size_t, 2> port_counts_{};
  std::map<std::pair<NodeId, std::string>, Port> ports_;
  std::map<ArcId, ArcTraffic> traffic_;
};

}  // namespace fabricscope::diagnosing
