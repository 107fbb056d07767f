#pragma once

#include <span>
#include <string_view>

#include "sim/traffic/library/scheduler.h"

namespace fabricscope {

/// Generated workloads and traces with more phases than this are refused.
inline constexpr std::size_t max_generated_phase_count = 2'000'000;

/// Groups of `size` ranks that lie `stride` apart. Both together must divide the ranks' count.
RankGroups strided_groups(std::span<const NodeId> ranks, std::size_t size, std::size_t stride);

/// For phases in which these groups only compute.
std::shared_ptr<const Exchange> no_exchange(RankGroups groups);

/// Collects the phases of a workload that is generated or read from a trace.
class ProgramBuilder {
 public:
  static constexpr std::uint32_t no_phase = UINT32_MAX;

  explicit ProgramBuilder(std::size_t rank_count)
      : program_{.rank_count = static_cast<std::uint32_t>(rank_count)} {}

  /// Returns the phase's index. `no_phase` is dropped from its waits. Throws InputError where the
  /// program grows beyond its limits.
  std::uint32_t add(Phase phase);
  void add_wait(std::uint32_t phase, std::uint32_t earlier);
  /// Counts operations of the first rank, each of this size.
  void tally(std::string_view name, std::uint64_t size_bytes, std::uint64_t count = 1);
  void warn(std::string warning);
  TrafficProgram take() { return std::move(program_); }

 private:
  TrafficProgram program_;
  std::set<const Exchange*> exchanges_;
  std::uint64_t held_flow_count_ = 0;
  double compute_ns_ = 0;
};

}  // namespace fabricscope
