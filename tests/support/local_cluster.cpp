#include "tests/support/local_cluster.h"

#include "hw/cluster/certificates.h"
#include "hw/net/udp_socket.h"

namespace fabricscope {

LocalCluster::LocalCluster(Options options)
    : options_(std::move(options)), hosts_(options_.host_count) {
  hw::raise_descriptor_limit();
  if (!options_.make_machine)
    options_.make_machine = [](std::size_t host) {
      return std::make_shared<hw::Machine>(
          hw::MachineOptions{.devices = {"127.0.1." + std::to_string(host + 1)}, .udp_port = 0});
    };
  cluster_.probe.transport = options_.transport;
  cluster_.probe.trace_timeout = std::chrono::milliseconds(20);
  cluster_.probe.agent_timeout = std::chrono::seconds(30);
  cluster_.tls_directory = certificates_.path();
  for (std::size_t host = 0; host < hosts_.size(); ++host)
    cluster_.hosts.push_back({.name = "host" + std::to_string(host),
                              .address = "127.0.0.1",
                              .agent_port = 0,
                              .devices = std::vector<std::string>(),
                              .relay = options_.relay_of ? options_.relay_of(host) : std::nullopt});
  for (const hw::ClusterHost& host : cluster_.hosts)
    if (host.relay) cluster_.hosts[*host.relay].is_relay = true;
  hw::issue_certificates(cluster_);
  for (std::size_t host = 0; host < hosts_.size(); ++host) start(host);
}

void LocalCluster::stop(std::size_t host) {
  hosts_[host].server.reset();
  hosts_[host].agent.reset();
}

void LocalCluster::start(std::size_t index) {
  hw::ClusterHost& host = cluster_.hosts[index];
  Running& running = hosts_[index];
  running.agent =
      std::make_unique<hw::Agent>(options_.make_machine(index), options_.max_packets_per_second);
  running.server = std::make_unique<hw::AgentServer>(
      *running.agent, hw::ServerOptions{hw::host_and_port(host.address, host.agent_port),
                                        hw::read_tls_identity(hw::host_tls_directory(
                                            certificates_.path(), host.name)),
                                        host.is_relay});
  host.agent_port = running.server->port();
}

}  // namespace fabricscope
