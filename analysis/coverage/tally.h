#pragma once

#include <cstdint>
#include <vector>

#include "analysis/coverage/companions.h"
#include "analysis/coverage/crossings.h"
#include "analysis/planning/row_space.h"
#include "model/probing/coverage.h"

namespace fabricscope::planning {

/// Tally solves its rows in batches of this many for each link.
inline constexpr std::size_t waiting_rows_per_link = 4;

/// The bandwidth of one probe in one direction.
double train_bandwidth_bps(const Physics& physics, const ProbeSchedule& schedule);

/// Works out coverage from probes that come one at a time and are not kept.
class Tally {
 public:
  /// Past `work_limit`, as in RowSpace, the rank and what is identifiable are lower bounds.
  explicit Tally(const ProbeSpace& space, std::uint64_t work_limit = UINT64_MAX);

  void add(NodeId src, NodeId dst, const Path& request, const Path& reply);
  /// A round trip that may take any routable paths.
  void add_unpinned(NodeId src, NodeId dst);

  /// Of the probes with known paths.
  const RowSpace& rows();
  /// All but max_rank and noise_gain.
  Coverage coverage(const ProbeSchedule& schedule);
  std::optional<double> noise_gain();

 private:
  void count(NodeId src, NodeId dst, const Crossings& crossings);
  LinkId column_of(LinkId link) const { return link_of(space_.stand_in(forward_arc(link))); }
  bool is_crossed(LinkId link) const;
  bool is_covered(LinkId link) const;
  void sort_links(Coverage& coverage) const;
  void find_groups(Coverage& coverage) const;
  void find_blind_spots(Coverage& coverage) const;
  void find_costs(Coverage& coverage) const;

  const ProbeSpace& space_;
  PathSpread spread_;
  RowSpace rows_;
  /// Rows wait for each other, so that the narrow ones can go first.
  std::vector<Row> waiting_rows_;
  std::vector<Row> basis_;

  std::vector<std::uint64_t> crossing_counts_;
  std::vector<bool> may_be_crossed_;
  /// For each endpoint, the first one of its server.
  std::vector<NodeId> hosts_;
  Companions link_companions_;
  Companions host_companions_;
  std::vector<EndpointLoad> loads_;
  std::uint64_t probe_count_ = 0;
  std::uint64_t unpinned_count_ = 0;
  std::uint64_t train_count_ = 0;
};

}  // namespace fabricscope::planning
