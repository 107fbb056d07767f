#pragma once

#include <span>
#include <vector>

#include "analysis/discovery/survey.h"
#include "model/basics/disjoint_sets.h"

namespace fabricscope::discovery {

/// Which aliases are one node. A node goes by its smallest alias: an endpoint by its interface.
class NodePartition {
 public:
  /// Starts with only what the backend states: each interface with its own address.
  explicit NodePartition(const Survey& survey);

  Alias node_of(Alias alias) const { return alias == none ? none : sets_.find(alias); }
  /// The indexes of the flows that start at an interface or show an address.
  std::span<const std::uint32_t> flows_with(Alias alias) const {
    return {flows_.data() + first_flow_[alias], flows_.data() + first_flow_[alias + 1]};
  }
  /// Whether an address is known to answer for several ports, and so names a node, not a cable.
  bool is_shared(Alias address) const { return shared_[address]; }
  /// Whether a node is an endpoint or has a shared address. Such nodes are told apart by name.
  bool is_named(Alias node) const { return named_[node]; }

  /// False for two endpoints, and for nodes that one trace passes both of: paths do not loop.
  bool can_merge(Alias first, Alias second) const;
  /// Returns whether two nodes became one.
  bool try_merge(Alias first, Alias second);

 private:
  void index_flows();
  void mark_shared_addresses();
  /// Whether `holds` is true of any flow that shows a node.
  template <typename Holds>
  bool any_flow(Alias node, const Holds& holds) const;
  void stamp_flows(Alias node) const;

  const Survey* survey_;
  DisjointSets sets_;
  /// Links the aliases of each node in a ring.
  std::vector<Alias> next_;
  std::vector<std::size_t> flow_counts_;
  std::vector<std::size_t> first_flow_;
  std::vector<std::uint32_t> flows_;
  std::vector<bool> shared_;
  std::vector<bool> named_;
  /// The flows of one node carry the latest stamp, so that a run of merges into it reads no trace.
  mutable Alias stamped_ = none;
  mutable std::uint32_t stamp_ = 0;
  mutable std::vector<std::uint32_t> stamps_;
};

}  // namespace fabricscope::discovery
