#pragma once

#include <memory>
#include <set>

#include "model/routing/path_space.h"
#include "sim/traffic/library/library.h"
#include "sim/traffic/library/nccl_channels.h"
#include "sim/traffic/program.h"

namespace fabricscope {

class StepEstimator;

/// Whether a flow's path depends on the hash seed.
bool hashes_flows(const Fabric& fabric);

/// Turns operations into steps of flows on one fabric, as one library would. Where the algorithm is
/// `automatic`, `ideal` takes the one whose steps are estimated to be fastest on the fabric's own
/// routes, and NCCL goes by its tables.
class OperationScheduler {
 public:
  OperationScheduler(Fabric fabric, std::uint64_t hash_seed, Library library = {});
  ~OperationScheduler();

  const Topology& topology() const { return *fabric_.topology; }
  const Library& library() const { return library_; }
  const ServerMap& servers() const { return servers_; }
  /// What the operations so far rest on that the library leaves out, and idle settings.
  const std::set<std::string>& warnings() const { return warnings_; }

  /// The result's operation has the algorithm that was used. `like_count` is how many such
  /// exchanges the job has, which limits the flows that `automatic` may spend on this one.
  std::shared_ptr<const Exchange> exchange(Operation operation, RankGroups groups,
                                           std::uint64_t like_count = 1);
  /// An uneven all-to-all, from flows between places in a group.
  std::shared_ptr<const Exchange> exchange(std::span<const Flow> matrix, RankGroups groups);

  /// What NCCL's connections ask of the hosts, with the latencies of a sample of them.
  nccl::Demand demand_of(std::span<const Flow> connections);
  /// The time for which these connections of NCCL's keep the busiest link busy.
  double busiest_link_ns(const Operation& operation, std::vector<Flow> connections);
  /// Gives each flow between servers this many connections.
  void spread_over_qps(std::vector<Flow>& flows, std::uint32_t count) const;
  std::uint32_t connection_count(const Operation& operation) const;

 private:
  using GroupFlows = std::vector<std::vector<Flow>>;

  StepEstimator& estimator();
  /// For an operation with a definite algorithm.
  Schedule in_steps(const Operation& operation, const RankGroups& groups);
  Schedule in_channels(const Operation& operation, const RankGroups& groups);
  Schedule fastest_collective(Operation& operation, const RankGroups& groups,
                              std::uint64_t like_count);
  /// A lower bound, from the flows that one rank receives.
  double least_direct_ns(const Operation& operation, std::span<const NodeId> ranks);
  /// Point-to-point flows under `ideal`, which takes PXN for an all-to-all where that is faster.
  Schedule fastest_relaying(Schedule plain, const RankGroups& groups);
  /// One step that repeats, for flows that NCCL keeps moving all at once.
  Schedule sliced(const Operation& operation, GroupFlows connections, const RankGroups& groups);
  /// Gives up, with a time above `limit_ns`, as soon as that is certain.
  double estimate_ns(const Schedule& schedule, double limit_ns);
  /// The group that spans most servers, whose costs all groups are given.
  std::size_t widest_of(const RankGroups& groups) const;

  Fabric fabric_;
  std::uint64_t hash_seed_;
  Library library_;
  ServerMap servers_;
  std::unique_ptr<StepEstimator> estimator_;
  std::set<std::string> warnings_;
};

}  // namespace fabricscope
