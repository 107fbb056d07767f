#pragma once

#include <cstdint>
#include <vector>

#include "analysis/coverage/companions.h"
#include "analysis/planning/probe_space.h"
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

  /// A probe without a path is a hashed round trip in any plane that joins its ends.
  void add(const PlannedProbe& probe);

  /// The arcs of all footprints so far, a measure of time.
  std::uint64_t arc_count() const { return arc_count_; }
  const RowSpace& rows();
  /// All but max_rank and noise_gain.
  Coverage coverage(const ProbeSchedule& schedule);
  std::optional<double> noise_gain();

 private:
  std::vector<ArcChance> spread_over_planes(NodeId src, NodeId dst) const;
  void count(NodeId src, NodeId dst, std::span<const ArcChance> arcs, bool is_hashed);
  LinkId column_of(LinkId link) const { return link_of(space_.stand_in(forward_arc(link))); }
  bool is_crossed(LinkId link) const;
  bool is_covered(LinkId link) const;
  void sort_links(Coverage& coverage) const;
  void find_groups(Coverage& coverage) const;
  void find_blind_spots(Coverage& coverage) const;
  void find_costs(Coverage& coverage) const;

  const ProbeSpace& space_;
  RowSpace rows_;
  /// Rows wait for each other, so that the narrow ones can go first.
  std::vector<Row> waiting_rows_;
  std::vector<Row> basis_;

  /// The trains that cross each arc on average, less the hashed ones that may miss it.
  std::vector<double> crossing_counts_;
  /// For each link, a hash of the probes that may cross it. 0: there are none.
  std::vector<std::uint64_t> signatures_;
  /// For each endpoint, the first one of its server.
  std::vector<NodeId> hosts_;
  Companions host_companions_;
  std::vector<EndpointLoad> loads_;
  std::uint64_t probe_count_ = 0;
  std::uint64_t unpinned_count_ = 0;
  std::uint64_t hashed_count_ = 0;
  std::uint64_t arc_count_ = 0;
  std::uint64_t solved_arc_count_ = 0;
  std::uint64_t train_count_ = 0;
};

}  // namespace fabricscope::planning
