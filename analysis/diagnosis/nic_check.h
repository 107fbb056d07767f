#pragma once

#include <set>
#include <span>

#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"
#include "model/probing/probe_backend.h"

namespace fabricscope {

/// What a quick test says of one NIC, or of a host that offers none.
struct NicCheck {
  std::string host;
  /// Empty for a whole host.
  std::string endpoint;
  /// `healthy`, `dead`, `lossy`, `slow`, `faulty` or `unprobed`.
  std::string verdict;
  std::string detail;
  /// Of the peer that it fared best with.
  std::optional<double> loss_rate;
  /// Too few other hosts answered for a failure to be surely its own.
  bool lacks_peers = false;

  bool is_healthy() const { return verdict == "healthy"; }
};

/// Other hosts whose NICs are the nearest to those of these hosts, a few for each NIC.
std::set<std::string> nearest_hosts(const Topology& topology, const std::set<std::string>& hosts);

/// Tests the NICs of these hosts against the backend's others. One clean exchange proves a NIC and
/// its cable, so nothing has to be traced or located. The topology, which may be null, gives the
/// nearest peers and the NICs that must be there, and `findings` what a monitor knows of them.
std::vector<NicCheck> check_nics(ProbeBackend& backend, const std::set<std::string>& hosts,
                                 const Topology* topology, std::span<const Finding> findings,
                                 std::uint64_t seed);

}  // namespace fabricscope
