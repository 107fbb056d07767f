#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "hw/cluster/cluster.h"
#include "hw/control/agent_server.h"
#include "tests/support/files.h"

namespace fabricscope {

/// Agents in this process, each behind a gRPC server of its own on loopback, with mutual TLS.
class LocalCluster {
 public:
  struct Options {
    std::size_t host_count = 2;
    hw::TransportKind transport = hw::TransportKind::udp;
    /// By default, host i has the one udp device 127.0.1.(i + 1).
    std::function<std::shared_ptr<hw::Machine>(std::size_t host)> make_machine;
    /// The host through which one is reached.
    std::function<std::optional<std::size_t>(std::size_t host)> relay_of;
    std::uint32_t max_packets_per_second = hw::default_max_packets_per_second;
  };

  explicit LocalCluster(Options options);

  hw::Cluster& cluster() { return cluster_; }
  void stop(std::size_t host);
  /// As a new incarnation, on the same port.
  void start(std::size_t host);

 private:
  struct Running {
    std::unique_ptr<hw::Agent> agent;
    std::unique_ptr<hw::AgentServer> server;
  };

  Options options_;
  TempDir certificates_;
  hw::Cluster cluster_;
  std::vector<Running> hosts_;
};

}  // namespace fabricscope
