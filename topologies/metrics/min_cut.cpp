#include "topologies/metrics/min_cut.h"

#include <algorithm>

namespace fabricscope::metrics {
namespace {

/// Dinic's maximum flow, with every endpoint a source or a sink.
class MaxFlow {
 public:
  MaxFlow(const Topology& topology, std::span<const NodeId> sources)
      : topology_(topology), sources_(sources), is_sink_(topology.node_count()) {
    for (const NodeId endpoint : topology.endpoints()) is_sink_[endpoint] = true;
    for (const NodeId source : sources) is_sink_[source] = false;
    spare_gbps_.reserve(topology.arc_count());
    for (const Link& link : topology.data().links)
      spare_gbps_.insert(spare_gbps_.end(), 2, link.rate_gbps);
  }

  /// Sums the rates across the final cut, which is free of the flow's rounding.
  double cut_gbps() {
    while (find_levels())
      for (const NodeId source : sources_) saturate_from(source);
    double total = 0;
    for (const Link& link : topology_.data().links)
      if ((levels_[link.a] < 0) != (levels_[link.b] < 0)) total += link.rate_gbps;
    return total;
  }

 private:
  static constexpr double negligible_gbps = 1e-9;

  /// Returns whether a sink can still be reached.
  bool find_levels() {
    levels_.assign(topology_.node_count(), -1);
    tried_counts_.assign(topology_.node_count(), 0);
    std::vector<NodeId> queue(sources_.begin(), sources_.end());
    for (const NodeId source : sources_) levels_[source] = 0;
    bool found = false;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const ArcId arc : topology_.arcs_from(queue[next])) {
        const NodeId head = topology_.head(arc);
        if (levels_[head] >= 0 || spare_gbps_[arc] < negligible_gbps) continue;
        levels_[head] = levels_[queue[next]] + 1;
        if (is_sink_[head])
          found = true;
        else
          queue.push_back(head);
      }
    }
    return found;
  }

  void saturate_from(NodeId source) {
    for (Path path;;) {
      const NodeId at = path.empty() ? source : topology_.head(path.back());
      const auto arcs = topology_.arcs_from(at);
      if (is_sink_[at]) {
        augment(path);
        path.clear();
      } else if (tried_counts_[at] == arcs.size()) {
        if (path.empty()) return;
        ++tried_counts_[topology_.tail(path.back())];
        path.pop_back();
      } else if (const ArcId arc = arcs[tried_counts_[at]];
                 spare_gbps_[arc] >= negligible_gbps &&
                 levels_[topology_.head(arc)] == levels_[at] + 1) {
        path.push_back(arc);
      } else {
        ++tried_counts_[at];
      }
    }
  }

  void augment(const Path& path) {
    double gbps = spare_gbps_[path.front()];
    for (const ArcId arc : path) gbps = std::min(gbps, spare_gbps_[arc]);
    for (const ArcId arc : path) {
      spare_gbps_[arc] -= gbps;
      spare_gbps_[opposite(arc)] += gbps;
    }
  }

  const Topology& topology_;
  std::span<const NodeId> sources_;
  std::vector<bool> is_sink_;
  std::vector<double> spare_gbps_;
  std::vector<int> levels_;
  std::vector<std::uint32_t> tried_counts_;
};

}  // namespace

double min_cut_gbps(const Topology& topology, std::span<const NodeId> side) {
  return MaxFlow(topology, side).cut_gbps();
}

}  // namespace fabricscope::metrics
