#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "hw/cluster/cluster.h"
#include "hw/control/dialer.h"

namespace fabricscope::hw {

struct HostRequest {
  /// An index into Cluster::hosts.
  std::size_t host = 0;
  rpc::Request request;
};

rpc::Marking make_marking(const ProbeSettings& settings);

/// A cluster's agents, as reached through its relay tree. Safe from any thread.
class Fleet {
 public:
  /// Without a dialer: over gRPC, with the controller's certificate.
  explicit Fleet(Cluster cluster, std::shared_ptr<Dialer> dialer = nullptr);

  const Cluster& cluster() const { return cluster_; }

  /// Asks all at once, and allows for `work` on top of the agent timeout.
  std::vector<rpc::Response> ask(std::vector<HostRequest> requests,
                                 std::chrono::milliseconds work = {}) const;
  /// Has these hosts open their devices and describe them.
  std::vector<rpc::Response> describe(std::span<const std::size_t> hosts) const;
  /// As Dialer::cancel.
  void cancel() const { dialer_->cancel(); }
  /// The transport and the devices of one host.
  rpc::Describe device_order(std::size_t host) const;

 private:
  Cluster cluster_;
  std::shared_ptr<Dialer> dialer_;
  std::vector<std::vector<std::string>> hops_;
  std::chrono::milliseconds relay_allowance_{};
};

}  // namespace fabricscope::hw
