#include "hw/control/fleet.h"

#include "hw/cluster/certificates.h"
#include "hw/control/relay.h"
#include "hw/net/udp_socket.h"

namespace fabricscope::hw {

rpc::Marking make_marking(const ProbeSettings& settings) {
  const bool is_ascend = settings.transport == TransportKind::ascend;
  rpc::Marking marking;
  marking.set_traffic_class(settings.traffic_class.value_or(is_ascend ? 132 : 0));
  marking.set_service_level(settings.service_level.value_or(is_ascend ? 4 : 0));
  return marking;
}

Fleet::Fleet(Cluster cluster, std::shared_ptr<Dialer> dialer)
    : cluster_(std::move(cluster)), dialer_(std::move(dialer)) {
  raise_descriptor_limit();
  if (!dialer_) {
    const auto& directory = cluster_.tls_directory;
    dialer_ = make_grpc_dialer(
        directory ? std::optional(read_tls_identity(controller_tls_directory(*directory)))
                  : std::nullopt);
  }
  for (std::size_t host = 0; host < cluster_.hosts.size(); ++host) {
    std::vector<std::string>& hops = hops_.emplace_back();
    for (const ClusterHost* hop : cluster_.hops_to(host))
      hops.push_back(host_and_port(hop->address, hop->agent_port));
    relay_allowance_ = std::max(relay_allowance_, relay_margin * (std::ssize(hops) - 1));
  }
}

std::vector<rpc::Response> Fleet::ask(std::vector<HostRequest> requests,
                                      std::chrono::milliseconds work) const {
  std::vector<rpc::Delivery> deliveries(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    for (const std::string& hop : hops_[requests[i].host]) deliveries[i].add_route(hop);
    requests[i].request.set_is_for_npus(cluster_.probe.transport == TransportKind::ascend);
    *deliveries[i].mutable_request() = std::move(requests[i].request);
  }
  return deliver(*dialer_, std::move(deliveries),
                 work + cluster_.probe.agent_timeout + relay_allowance_);
}

std::vector<rpc::Response> Fleet::describe(std::span<const std::size_t> hosts) const {
  std::vector<HostRequest> requests;
  for (const std::size_t host : hosts)
    *requests.emplace_back(HostRequest{host}).request.mutable_describe() = device_order(host);
  return ask(std::move(requests));
}

rpc::Describe Fleet::device_order(std::size_t host) const {
  rpc::Describe order;
  order.set_transport(name_of(cluster_.probe.transport));
  *order.mutable_marking() = make_marking(cluster_.probe);
  const auto& devices = cluster_.hosts[host].devices;
  order.set_no_devices(!devices);
  if (devices)
    for (const std::string& selector : *devices) order.add_devices(selector);
  return order;
}

}  // namespace fabricscope::hw
