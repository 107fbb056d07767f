#include "hw/host/self_test.h"

#include <poll.h>

#include "hw/net/datagram.h"
#include "model/basics/error.h"
#include "model/probing/probe.h"

namespace fabricscope::hw {
namespace {

constexpr int self_test_wait_count = 40;
constexpr int self_test_wait_ms = 50;

struct ArrivalFlag : TransportEvents {
  void arrived(const Arrival& /*arrival*/) override { is_set = true; }
  void departed(const SendTag& /*tag*/, std::uint64_t /*nic_ticks*/) override {}
  void overflowed() override {}

  bool is_set = false;
};

}  // namespace

bool send_to_self(const Machine& machine, TransportKind kind, const Device& device,
                  PeerSpec marking) {
  // An agent may hold the usual port.
  MachineOptions options = machine.options();
  options.udp_port = 0;
  options.pool_size = 1;
  const std::unique_ptr<Transport> nic = Machine(std::move(options)).open(kind, device);
  const TransportInfo& info = nic->info();
  marking.peer = info.address;
  marking.source_port = info.source_ports.empty() ? first_source_port : info.source_ports.front();
  const std::shared_ptr<PeerHandle> self = nic->open_peer(marking, true);
  if (!self)
    throw RunError(kind == TransportKind::verbs
                       ? "it makes no address handle with this traffic class and service level"
                       : "another program holds its first source port");
  std::array<std::uint8_t, Datagram::size_bytes> packet{};
  encode_datagram({DatagramKind::trace}, packet);
  if (!nic->send(self, info.queue, packet, {})) throw RunError("it refuses to send");
  ArrivalFlag arrival;
  for (int count = 0; count < self_test_wait_count && !arrival.is_set; ++count) {
    pollfd readable{.fd = nic->descriptor(), .events = POLLIN};
    poll(&readable, 1, self_test_wait_ms);
    nic->poll(arrival);
  }
  return arrival.is_set;
}

}  // namespace fabricscope::hw
