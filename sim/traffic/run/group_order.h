#pragma once

#include <map>
#include <vector>

#include "sim/traffic/program.h"

namespace fabricscope {

/// What became of a phase, or of one of its groups.
struct PhaseOutcome {
  /// When its first flows began, and when its last arrived.
  std::optional<Duration> start;
  std::optional<Duration> finish;
  /// The longest that a group spent communicating.
  Duration time{};
  /// The least time for its steps, each by its busiest link or its slowest lone flow.
  Duration bound{};
  /// Absent too where it is a link inside a node.
  std::optional<ArcId> bottleneck;
};

namespace traffic {

/// One group's part in one phase.
struct Part {
  std::uint32_t phase = 0;
  std::uint32_t group = 0;

  bool operator<(const Part& other) const {
    return std::pair(phase, group) < std::pair(other.phase, other.group);
  }
};

/// The groups of all phases, summed.
std::uint64_t part_count_of(const TrafficProgram& program);

/// Knows which parts of a program may begin, and keeps the outcome of those that have ended.
class GroupOrder {
 public:
  /// In lockstep all groups of a phase are one part, that of group 0.
  GroupOrder(const TrafficProgram& program, bool in_lockstep);

  /// Those that wait for nothing.
  std::vector<Part> first_parts() const;
  /// Takes a part's outcome. If it has finished, adds the parts that may now begin to `ready`.
  void end(Part part, const PhaseOutcome& outcome, std::vector<Part>& ready);

  std::uint32_t group_count(std::uint32_t phase) const {
    return static_cast<std::uint32_t>(offsets_[phase + 1] - offsets_[phase]);
  }
  std::size_t part_count() const { return offsets_.back(); }
  bool is_finished() const { return finished_count_ == part_count(); }
  Duration last_end() const { return last_end_; }
  /// The longest chain of parts at their bounds.
  Duration chain_bound() const { return chain_bound_; }
  /// By phase. One has a finish when all its groups have.
  std::vector<PhaseOutcome> outcomes() const;

 private:
  /// For each group of an earlier phase, the groups of a later one that wait for it.
  using Followers = std::vector<std::vector<std::uint32_t>>;
  struct Edge {
    std::uint32_t phase;
    const Followers* followers;
  };

  const Followers& followers_of(std::uint32_t earlier, std::uint32_t later);

  const TrafficProgram& program_;
  std::vector<std::size_t> offsets_{0};
  std::map<std::pair<const Exchange*, const Exchange*>, Followers> followers_;
  Followers one_to_one_{{0}};
  std::vector<std::vector<Edge>> edges_;
  /// By part.
  std::vector<std::uint32_t> wait_counts_;
  std::vector<Duration> ready_bounds_;
  /// By phase.
  std::vector<PhaseOutcome> outcomes_;
  std::vector<std::uint32_t> finished_counts_;
  std::size_t finished_count_ = 0;
  Duration last_end_{};
  Duration chain_bound_{};
};

}  // namespace traffic
}  // namespace fabricscope
