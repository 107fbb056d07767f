#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "model/graph/topology.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::rewiring {

/// Says whether a trace could have come from a topology's cables, whatever its routes.
class KnownWiring {
 public:
  explicit KnownWiring(std::shared_ptr<const Topology> topology);

  const Topology& topology() const { return *topology_; }
  /// The nodes that answer from an address.
  std::span<const NodeId> owners_of(const Address& address) const;
  /// The first step of the trace that no cable accounts for, in words that are the same whenever
  /// that step is. Past its first two hops, a sprayed trace may mix several paths.
  std::optional<std::string> misfit(const std::string& src, const Trace& trace,
                                    bool is_sprayed) const;

 private:
  bool answers_from(ArcId arc, const Address& address) const;

  std::shared_ptr<const Topology> topology_;
  std::unordered_map<Address, std::vector<NodeId>> owners_;
};

}  // namespace fabricscope::rewiring
