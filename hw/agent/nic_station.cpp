#include <deque>

#include "hw/agent/packet_loop.h"
#include "hw/agent/station.h"
#include "hw/net/routes.h"
#include "hw/transport/verbs_transport.h"

namespace fabricscope::hw {
namespace {

struct OpenNic {
  OpenNic(TransportKind its_kind, const Device& chosen, std::shared_ptr<Transport> opened)
      : kind(its_kind),
        device(chosen),
        info(opened->info()),
        transport(std::move(opened)),
        routes(chosen.netdev(), info.address) {}

  /// Whether this host's own tables let packets pass both ways. RoCE bypasses rp_filter.
  bool reaches(const IpAddress& peer) {
    const Route route = routes.to(peer);
    return route.exists && (route.is_heard || kind == TransportKind::verbs);
  }

  /// As after a move to another leaf's subnet. It must then be opened anew.
  bool is_readdressed(std::span<const Device> netdevs) const {
    const auto own = std::ranges::find(netdevs, device.netdev(), &Device::name);
    const auto is_alike = [&](const GidEntry& entry) {
      return !entry.address.is_link_local() && entry.address.is_v4() == info.address.is_v4();
    };
    return own != netdevs.end() && std::ranges::any_of(own->addresses, is_alike) &&
           std::ranges::count(own->addresses, info.address, &GidEntry::address) == 0;
  }

  TransportKind kind;
  Device device;
  TransportInfo info;
  /// Null once the device has gone.
  std::shared_ptr<Transport> transport;
  Routes routes;
  CounterTotals counters;
};

class NicStation : public Station {
 public:
  NicStation(const Machine& machine, std::uint32_t max_packets_per_second)
      : machine_(machine), loop_(max_packets_per_second) {}

  void open(TransportKind kind, const Device& device, const PeerSpec& /*marking*/,
            rpc::Nic& out) override {
    close_lost(list_network_devices());
    const std::scoped_lock lock(nics_mutex_);
    const std::uint32_t handle = handle_for(kind, device);
    const TransportInfo& info = nics_[handle].info;
    out.set_handle(handle);
    out.set_address(info.address.text());
    out.set_queue(info.queue);
    out.set_steering(name_of(info.is_bonded ? Steering::none : info.steering));
    out.set_timestamps(name_of(info.timestamps));
    for (const SourcePort port : info.source_ports) out.add_source_ports(port);
    out.set_max_payload_bytes(info.max_payload_bytes);
  }

  void arm(const rpc::Arm& order, rpc::Response& response) override {
    loop_.arm(order, prepare(order, true), response);
  }

  void fire(const rpc::Fire& order, rpc::Response& response) override {
    within("payload_bytes", order.payload_bytes(), Datagram::size_bytes, payload_limit_bytes);
    if (order.contrast_payload_bytes() != 0)
      within("contrast_payload_bytes", order.contrast_payload_bytes(), Datagram::size_bytes,
             payload_limit_bytes);
    loop_.fire(order, prepare(order, false), response);
  }

  void collect(const rpc::Collect& order, rpc::Response& response) override {
    loop_.collect(order.token(), response);
  }

  void trace(const rpc::TraceFlows& order, const TraceSettings& settings,
             rpc::Response& response) override {
    std::vector<UdpFlow> flows;
    std::vector<int> places;
    for (const rpc::Train& train : order.flows()) {
      response.add_traces()->set_unsupported(true);
      const std::optional<PeerSpec> spec = spec_of(train, order.marking());
      OpenNic& nic = nic_at(train.nic());
      if (!spec || spec->peer.is_v4() != nic.info.address.is_v4() || !nic.reaches(spec->peer))
        continue;
      flows.push_back(flow_of(nic, *spec, train.peer_queue()));
      places.push_back(response.traces_size() - 1);
    }
    const auto traces = machine_.trace(flows, settings);
    for (std::size_t at = 0; at < traces.size(); ++at)
      write_trace(traces[at],
                  nic_at(order.flows(places[at]).nic()).routes.to(flows[at].destination).is_on_link,
                  *response.mutable_traces(places[at]));
  }

  void read_counters(const rpc::ReadCounters& order, rpc::Response& response) override {
    close_lost(list_network_devices());
    // Readings must reach the totals in the order in which they were taken.
    const std::scoped_lock lock(counters_mutex_);
    for (const std::uint32_t handle : order.nics()) {
      OpenNic& nic = nic_at(handle);
      rpc::NicCounters& reading = *response.add_counters();
      if (transport_of(nic)) write_counters(machine_.counters(nic.device), nic.counters, reading);
    }
  }

  void stop() override { loop_.stop(); }
  rpc::AgentTotals totals() override { return loop_.totals(); }

 private:
  /// Some drivers cannot finish removing a device until its last user has closed it.
  void close_lost(std::span<const Device> netdevs = {}) {
    const std::scoped_lock lock(nics_mutex_);
    for (OpenNic& nic : nics_)
      if (nic.transport && (nic.transport->is_lost() || nic.is_readdressed(netdevs)))
        loop_.unwatch(*std::exchange(nic.transport, {}));
  }

  /// A device that has lost its address stays open, so that a dead port shows as loss.
  std::uint32_t handle_for(TransportKind kind, const Device& device) {
    for (auto handle = static_cast<std::uint32_t>(nics_.size()); handle-- > 0;) {
      const OpenNic& nic = nics_[handle];
      if (nic.transport && nic.kind == kind && nic.device.name == device.name &&
          (device.addresses.empty() || device.addresses.front().address == nic.info.address))
        return handle;
    }
    loop_.watch(nics_.emplace_back(kind, device, machine_.open(kind, device)).transport);
    return static_cast<std::uint32_t>(nics_.size() - 1);
  }

  OpenNic& nic_at(std::uint32_t handle) {
    const std::scoped_lock lock(nics_mutex_);
    if (handle >= nics_.size()) throw InputError("the request names a NIC that is not open");
    return nics_[handle];
  }

  std::shared_ptr<Transport> transport_of(const OpenNic& nic) {
    const std::scoped_lock lock(nics_mutex_);
    return nic.transport;
  }

  template <typename Order>
  std::vector<ReadyTrain> prepare(const Order& order, bool is_responder) {
    close_lost();
    const auto deadline = AgentClock::now() + std::chrono::milliseconds(order.setup_ms());
    std::vector<ReadyTrain> trains;
    trains.reserve(order.trains_size());
    for (const rpc::Train& train : order.trains()) {
      OpenNic& nic = nic_at(train.nic());
      ReadyTrain& ready = trains.emplace_back(
          ReadyTrain{train, transport_of(nic), IpAddress::from_bytes(train.peer())});
      if (!ready.nic || !nic.reaches(ready.peer)) continue;
      if (is_responder && train.one_way())
        ready.only_listens = true;
      else if (const std::optional<PeerSpec> spec = spec_of(train, order.marking()))
        ready.peer_handle = ready.nic->open_peer(*spec, AgentClock::now() < deadline);
    }
    return trains;
  }

  /// The headers that a probe would have.
  static UdpFlow flow_of(const OpenNic& nic, const PeerSpec& spec, std::uint32_t peer_queue) {
    UdpFlow flow{nic.info.address, spec.peer, spec.source_port,
                 static_cast<std::uint16_t>(peer_queue)};
    flow.netdev = nic.device.netdev();
    if (nic.kind != TransportKind::verbs) return flow;
    flow.destination_port = roce_port;
    flow.flow_label =
        nic.info.steering == Steering::flow_label ? flow_label_for(spec.source_port) : 0;
    flow.destination_queue = peer_queue;
    return flow;
  }

  const Machine& machine_;
  std::mutex nics_mutex_;
  std::mutex counters_mutex_;
  /// By handle. A device that comes back gets a new one, so references stay good.
  std::deque<OpenNic> nics_;
  PacketLoop loop_;
};

}  // namespace

std::unique_ptr<Station> make_nic_station(const Machine& machine,
                                          std::uint32_t max_packets_per_second) {
  return std::make_unique<NicStation>(machine, max_packets_per_second);
}

}  // namespace fabricscope::hw
