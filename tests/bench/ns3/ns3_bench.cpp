// Sends the flows of `traffic` as packets through ns-3, on the same paths, and prints the errors.
// Queues never drop, as with PFC. Each flow keeps a window of frames in flight, and each frame is
// acknowledged by a packet on the way back.

#include <fmt/core.h>
#include <ns3/data-rate.h>
#include <ns3/node.h>
#include <ns3/packet.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/queue-size.h>
#include <ns3/simulator.h>

#include <cmath>
#include <unordered_map>

#include "sim/traffic/input/request.h"
#include "sim/traffic/simulation.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

/// A little more than the 8 us round trip holds at 400 Gb/s.
constexpr std::uint64_t window_frames = 104;
constexpr std::uint32_t ack_payload_bytes = 4;
/// ns-3 adds this header itself.
constexpr std::uint32_t ppp_header_bytes = 2;
constexpr std::uint16_t ipv4_protocol = 0x0800;

class PacketNetwork {
 public:
  explicit PacketNetwork(const Topology& topology) : physics_(topology.physics()) {
    ns3::NodeContainer nodes(topology.node_count());
    for (LinkId id = 0; id < topology.link_count(); ++id) {
      const Link& link = topology.link(id);
      ns3::PointToPointHelper helper;
      helper.DisableFlowControl();
      helper.SetQueue("ns3::DropTailQueue", "MaxSize",
                      ns3::QueueSizeValue(ns3::QueueSize("1000000p")));
      helper.SetDeviceAttribute(
          "DataRate", ns3::DataRateValue(ns3::DataRate(std::llround(link.rate_gbps * 1e9))));
      helper.SetChannelAttribute("Delay",
                                 ns3::TimeValue(ns3::PicoSeconds(topology.latency(id).count())));
      const ns3::NetDeviceContainer ends = helper.Install(nodes.Get(link.a), nodes.Get(link.b));
      for (const std::uint32_t end : {0, 1}) {
        ends.Get(end)->SetReceiveCallback(ns3::MakeCallback(&PacketNetwork::receive, this));
        senders_.push_back(ends.Get(end));
      }
    }
  }

  std::vector<double> finish_times_ns(const std::vector<FlowRecord>& flows) {
    for (const FlowRecord& flow : flows)
      connections_.push_back({flow.path, mirrored(flow.path), flow.flow.size_bytes});
    ns3::Simulator::ScheduleNow(&PacketNetwork::open_windows, this);
    ns3::Simulator::Run();
    ns3::Simulator::Destroy();
    std::vector<double> times;
    times.reserve(connections_.size());
    for (const Connection& connection : connections_) times.push_back(connection.last_arrival_ns);
    return times;
  }

 private:
  struct Connection {
    Path path;
    Path way_back;
    std::uint64_t unsent_bytes = 0;
    double last_arrival_ns = 0;
  };
  struct Travel {
    std::size_t connection;
    bool is_ack;
    std::uint32_t payload_bytes;
    std::size_t hop = 0;
  };

  void open_windows() {
    for (std::uint64_t frame = 0; frame < window_frames; ++frame)
      for (std::size_t i = 0; i < connections_.size(); ++i) send_frame(i);
  }

  void send_frame(std::size_t index) {
    std::uint64_t& unsent_bytes = connections_[index].unsent_bytes;
    const auto payload =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(unsent_bytes, physics_.mtu_bytes));
    unsent_bytes -= payload;
    if (payload > 0) forward({index, false, payload});
  }

  const Path& path_of(const Travel& travel) const {
    const Connection& connection = connections_[travel.connection];
    return travel.is_ack ? connection.way_back : connection.path;
  }

  void forward(Travel travel) {
    const auto packet = ns3::Create<ns3::Packet>(travel.payload_bytes +
                                                 physics_.frame_overhead_bytes - ppp_header_bytes);
    const auto& device = senders_[path_of(travel)[travel.hop++]];
    travels_.emplace(packet->GetUid(), travel);
    FABRICSCOPE_CHECK(device->Send(packet, device->GetBroadcast(), ipv4_protocol));
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): ns-3 fixes the signature.
  bool receive(ns3::Ptr<ns3::NetDevice> /*device*/, ns3::Ptr<const ns3::Packet> packet,
               std::uint16_t /*protocol*/, const ns3::Address& /*from*/) {
    const Travel travel = travels_.extract(packet->GetUid()).mapped();
    if (travel.hop < path_of(travel).size()) {
      ns3::Simulator::Schedule(ns3::PicoSeconds(physics_.switch_latency.count()),
                               &PacketNetwork::forward, this, travel);
    } else if (travel.is_ack) {
      send_frame(travel.connection);
    } else {
      connections_[travel.connection].last_arrival_ns =
          static_cast<double>(ns3::Simulator::Now().GetPicoSeconds()) / 1e3;
      forward({travel.connection, true, ack_payload_bytes});
    }
    return true;
  }

  Physics physics_;
  /// By ArcId.
  std::vector<ns3::Ptr<ns3::NetDevice>> senders_;
  std::vector<Connection> connections_;
  std::unordered_map<std::uint64_t, Travel> travels_;
};

void compare_with_packets(const Fabric& fabric, Pattern pattern, std::uint64_t size_bytes) {
  OperationScheduler scheduler(fabric, 1);
  const TrafficResult result = simulate_traffic(
      fabric, build_program({.pattern = pattern, .size_bytes = size_bytes}, scheduler),
      {.records_flows = true});
  const std::vector<double> packet_ns =
      PacketNetwork(*fabric.topology).finish_times_ns(result.flows);
  double error_sum = 0;
  double worst_error = 0;
  for (std::size_t i = 0; i < packet_ns.size(); ++i) {
    const double error =
        std::abs(to_ns(result.flows[i].finish.value_or(Duration())) / packet_ns[i] - 1);
    error_sum += error;
    worst_error = std::max(worst_error, error);
  }
  const double flows_ns = to_ns(result.completion.value_or(Duration()));
  const double packets_ns = *std::max_element(packet_ns.begin(), packet_ns.end());
  fmt::print("| {} | {} | {:.2f} us | {:.2f} us | {:+.2f}% | {:.2f}% | {:.2f}% |\n",
             name_of(pattern), format_size(size_bytes), flows_ns / 1e3, packets_ns / 1e3,
             100 * (flows_ns / packets_ns - 1),
             100 * error_sum / static_cast<double>(packet_ns.size()), 100 * worst_error);
}

}  // namespace
}  // namespace fabricscope

int main() {  // NOLINT(bugprone-exception-escape): a failure should end the benchmark loudly.
  using namespace fabricscope;
  ns3::Time::SetResolution(ns3::Time::PS);
  const Fabric fabric = load_fabric({"spine-leaf:leaves=4,spines=4,nics_per_leaf=4"});
  fmt::print(
      "| Pattern | Size | fabricscope | ns-3 | Completion error | Mean flow error | Worst flow "
      "error |\n"
      "|---|---|---|---|---|---|---|\n");
  for (const Pattern pattern : {Pattern::pair, Pattern::incast, Pattern::permutation})
    for (const std::uint64_t size_bytes : {100'000, 2'000'000, 20'000'000})
      compare_with_packets(fabric, pattern, size_bytes);
}
