#include "hw/agent/agent.h"

#include <fmt/core.h>

#include <deque>

#include "hw/agent/packet_loop.h"
#include "hw/host/diagnostics.h"
#include "hw/host/doctor.h"
#include "hw/host/parallel.h"
#include "hw/transport/verbs_transport.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

constexpr std::uint64_t longest_wait_ms = 3'600'000;

struct OpenNic {
  TransportKind kind;
  Device device;
  std::unique_ptr<Transport> transport;
  CounterTotals counters;
};

template <typename T = std::uint32_t>
T within(const char* name, std::uint64_t value, std::uint64_t low, std::uint64_t high) {
  if (value < low || value > high)
    throw InputError(fmt::format("{} is {}; this agent takes {} to {}", name, value, low, high));
  return static_cast<T>(value);
}

void write_nic(const OpenNic& nic, std::uint32_t handle, rpc::Nic& out) {
  const TransportInfo& info = nic.transport->info();
  out.set_handle(handle);
  out.set_device(nic.device.name);
  out.set_address(info.address.text());
  out.set_queue(info.queue);
  out.set_steering(name_of(info.steering));
  out.set_timestamps(name_of(info.timestamps));
  for (const SourcePort port : info.source_ports) out.add_source_ports(port);
  out.set_max_payload_bytes(info.max_payload_bytes);
}

std::vector<std::string> selectors_of(const rpc::Describe& order) {
  return {order.devices().begin(), order.devices().end()};
}

}  // namespace

class Agent::Service {
 public:
  Service(std::shared_ptr<const Machine> machine, std::uint32_t max_packets_per_second)
      : machine_(std::move(machine)),
        max_packets_per_second_(max_packets_per_second),
        loop_(max_packets_per_second) {}

  void serve(const rpc::Request& request, rpc::Response& response) {
    if (request.incarnation() != 0 && request.incarnation() != incarnation_) {
      response.set_restarted(true);
      throw RunError("the agent has restarted");
    }
    switch (request.kind_case()) {
      case rpc::Request::kDescribe:
        return describe(request.describe(), *response.mutable_description());
      case rpc::Request::kArm:
        return arm(request.arm(), response);
      case rpc::Request::kFire:
        return fire(request.fire(), response);
      case rpc::Request::kCollect:
        return loop_.collect(request.collect().token(), response);
      case rpc::Request::kTrace:
        return trace(request.trace(), response);
      case rpc::Request::kReadCounters:
        return read_counters(request.read_counters(), response);
      case rpc::Request::kDiagnostic:
        return response.set_output(run_diagnostic(request.diagnostic().name(), *machine_));
      case rpc::Request::kExamine:
        return examine(request.examine(), response);
      case rpc::Request::KIND_NOT_SET:
        break;
    }
    throw InputError("this agent does not know the request; run `fabricscope cluster deploy`");
  }

  void stop() { loop_.stop(); }

 private:
  void describe(const rpc::Describe& order, rpc::Description& description) {
    description.set_incarnation(incarnation_);
    *description.mutable_totals() = loop_.totals();
    if (order.no_devices()) return;
    const TransportKind kind = transport_named(order.transport());
    const DeviceChoice choice = machine_->choose(kind, selectors_of(order));
    for (const std::string& selector : choice.unmatched)
      description.add_problems(
          fmt::format("no {} device matches {}", name_of(kind), quote(selector)));
    if (choice.devices.empty() && choice.unmatched.empty())
      description.add_problems(fmt::format("no {} device", name_of(kind)));
    const std::scoped_lock lock(nics_mutex_);
    for (const Device& device : choice.devices) {
      try {
        const std::uint32_t handle = open(kind, device);
        write_nic(nics_[handle], handle, *description.add_nics());
      } catch (const std::runtime_error& error) {
        description.add_problems(device.name + ": " + error.what());
      }
    }
  }

  /// A device that has lost its address stays open, so that a dead port shows as loss.
  std::uint32_t open(TransportKind kind, const Device& device) {
    for (auto handle = static_cast<std::uint32_t>(nics_.size()); handle-- > 0;) {
      const OpenNic& nic = nics_[handle];
      if (nic.kind == kind && nic.device.name == device.name &&
          (device.addresses.empty() ||
           device.addresses.front().address == nic.transport->info().address))
        return handle;
    }
    nics_.push_back({kind, device, machine_->open(kind, device)});
    loop_.watch(*nics_.back().transport);
    return static_cast<std::uint32_t>(nics_.size() - 1);
  }

  OpenNic& nic_at(std::uint32_t handle) {
    const std::scoped_lock lock(nics_mutex_);
    if (handle >= nics_.size()) throw InputError("the request names a NIC that is not open");
    return nics_[handle];
  }

  template <typename Order>
  std::vector<ReadyTrain> prepare(const Order& order, bool is_responder) {
    within("the train count", order.trains_size(), 0, max_trains_per_request);
    std::uint64_t packet_count = 0;
    for (const rpc::Train& train : order.trains()) packet_count += train.packet_count();
    within("the packet count", packet_count, 0, max_packets_per_request);
    const auto traffic_class =
        within<std::uint8_t>("traffic_class", order.marking().traffic_class(), 0, 255);
    const auto level =
        within<std::uint8_t>("service_level", order.marking().service_level(), 0, 15);
    const auto deadline = AgentClock::now() + std::chrono::milliseconds(order.setup_ms());
    std::vector<ReadyTrain> trains;
    trains.reserve(order.trains_size());
    for (const rpc::Train& train : order.trains()) {
      ReadyTrain& ready = trains.emplace_back(ReadyTrain{train, nic_at(train.nic()).transport.get(),
                                                         IpAddress::from_bytes(train.peer())});
      if ((is_responder && train.one_way()) || !is_roce_source_port(train.source_port())) continue;
      ready.peer_handle = ready.nic->open_peer(
          {ready.peer, static_cast<SourcePort>(train.source_port()), traffic_class, level},
          AgentClock::now() < deadline);
    }
    return trains;
  }

  static bool is_roce_source_port(std::uint32_t port) {
    return port - first_source_port < source_port_count;
  }

  void arm(const rpc::Arm& order, rpc::Response& response) {
    within("lifetime_ms", order.lifetime_ms(), 1, 24 * longest_wait_ms);
    loop_.arm(order, prepare(order, true), response);
  }

  void fire(const rpc::Fire& order, rpc::Response& response) {
    within("packets_per_second", order.packets_per_second(), 1, max_packets_per_second_);
    within("payload_bytes", order.payload_bytes(), Datagram::size_bytes, payload_limit_bytes);
    if (order.contrast_payload_bytes() != 0)
      within("contrast_payload_bytes", order.contrast_payload_bytes(), Datagram::size_bytes,
             payload_limit_bytes);
    within("the timeout in ms", order.timeout_ns() / 1'000'000, 0, longest_wait_ms);
    within("the spread in ms", order.spread_ns() / 1'000'000, 0, longest_wait_ms);
    loop_.fire(order, prepare(order, false), response);
  }

  void trace(const rpc::TraceFlows& order, rpc::Response& response) {
    within("the trace count", order.flows_size(), 0, max_trains_per_request);
    TraceSettings settings{
        within<std::uint8_t>("traffic_class", order.marking().traffic_class(), 0, 255),
        within("max_hops", order.max_hops(), 1, 64),
        std::chrono::milliseconds(within("timeout_ms", order.timeout_ms(), 1, 60'000)),
        within("traces_per_second", order.traces_per_second(), 1, max_packets_per_second_)};
    settings.deadline = AgentClock::now() + longest_trace_time(order.flows_size(), settings);
    std::vector<UdpFlow> flows;
    std::vector<rpc::TracedFlow*> outputs;
    for (const rpc::Train& train : order.flows()) {
      rpc::TracedFlow& output = *response.add_traces();
      output.set_unsupported(true);
      const auto flow = flow_of(train);
      if (!flow) continue;
      flows.push_back(*flow);
      outputs.push_back(&output);
    }
    const auto traces = machine_->trace(flows, settings);
    for (std::size_t i = 0; i < traces.size(); ++i) {
      outputs[i]->set_unsupported(!traces[i]);
      for (const auto& hop : traces[i].value_or(Hops()))
        outputs[i]->add_hops(hop ? hop->text() : "");
    }
  }

  /// The headers that a probe on this train would have.
  std::optional<UdpFlow> flow_of(const rpc::Train& train) {
    const OpenNic& nic = nic_at(train.nic());
    const TransportInfo& info = nic.transport->info();
    const IpAddress peer = IpAddress::from_bytes(train.peer());
    if (!is_roce_source_port(train.source_port()) || peer.is_v4() != info.address.is_v4())
      return std::nullopt;
    const auto port = static_cast<SourcePort>(train.source_port());
    return UdpFlow{info.address, peer, port,
                   nic.kind == TransportKind::verbs
                       ? roce_port
                       : static_cast<std::uint16_t>(train.peer_queue()),
                   info.steering == Steering::flow_label ? flow_label_for(port) : 0};
  }

  void read_counters(const rpc::ReadCounters& order, rpc::Response& response) {
    // Readings must reach the totals in the order in which they were taken.
    const std::scoped_lock lock(counters_mutex_);
    std::vector<RawCounters> readings(within("the NIC count", order.nics_size(), 0, 1024));
    const std::size_t width = machine_->options().hccn_tool.empty() ? 1 : 16;
    in_parallel(readings.size(), width, [&](std::size_t i) {
      readings[i] = machine_->counters(nic_at(order.nics(static_cast<int>(i))).device);
    });
    for (int i = 0; i < order.nics_size(); ++i) {
      const Counters& totals = nic_at(order.nics(i)).counters.update(readings[i]);
      rpc::NicCounters& out = *response.add_counters();
      for (const auto member : counter_members) out.add_totals(totals.*member);
      if (const auto rate = readings[i].find(std::string(port_rate_reading));
          rate != readings[i].end())
        out.set_rate_gbps(static_cast<double>(rate->second) / 1000);
    }
  }

  void examine(const rpc::Describe& order, rpc::Response& response) const {
    if (order.no_devices()) return;
    for (const HostCheck& check :
         examine_machine(*machine_, transport_named(order.transport()), selectors_of(order))) {
      rpc::Check& out = *response.add_checks();
      out.set_device(check.device);
      out.set_name(check.name);
      out.set_verdict(check.grade);
      out.set_detail(check.detail);
      out.set_remedy(check.remedy);
    }
  }

  std::shared_ptr<const Machine> machine_;
  std::uint32_t max_packets_per_second_;
  std::uint64_t incarnation_ = secret_number();
  std::mutex nics_mutex_;
  std::mutex counters_mutex_;
  /// By handle. None is ever closed, so references stay good.
  std::deque<OpenNic> nics_;
  PacketLoop loop_;
};

Agent::Agent(std::shared_ptr<const Machine> machine, std::uint32_t max_packets_per_second)
    : service_(std::make_unique<Service>(std::move(machine), max_packets_per_second)) {}

Agent::~Agent() = default;

rpc::Response Agent::serve(const rpc::Request& request) {
  rpc::Response response;
  try {
    service_->serve(request, response);
  } catch (const std::exception& error) {
    response.set_error(error.what());
  }
  return response;
}

void Agent::stop() { service_->stop(); }

}  // namespace fabricscope::hw
