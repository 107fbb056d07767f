// One round of a controller with 2,048 agents of 8 NICs each, all in this process. The NICs hand
// packets over in memory. The agents are called directly with serialised messages, or else each
// through a gRPC server of its own with mutual TLS.
#include <benchmark/benchmark.h>
#include <sys/eventfd.h>

#include <mutex>

#include "hw/control/controller.h"
#include "hw/control/relay.h"
#include "hw/host/parallel.h"
#include "hw/net/udp_socket.h"
#include "model/basics/descriptor.h"
#include "tests/support/local_cluster.h"

namespace fabricscope::hw {
namespace {

constexpr std::uint32_t host_count = 2048;
constexpr std::uint32_t nics_per_host = 8;
constexpr std::uint32_t nic_count = host_count * nics_per_host;
constexpr std::uint32_t payload_bytes = 64;

struct Letter {
  std::array<std::uint8_t, payload_bytes> payload;
  IpAddress from;
  PacketClock::time_point time;
};

struct Mailbox {
  std::mutex mutex;
  Descriptor event{eventfd(0, EFD_NONBLOCK)};
  std::array<std::vector<Letter>, nics_per_host> letters;
  std::size_t letter_count = 0;
};

/// The queue number is the NIC's number in the cluster, so a handle holds nothing.
class MemoryNic : public Transport {
 public:
  MemoryNic(std::vector<Mailbox>& mailboxes, std::uint32_t number)
      : mailboxes_(mailboxes),
        own_(mailboxes[number / nics_per_host]),
        info_{.address = IpAddress::from_bytes(
                  std::string{127, 1, static_cast<char>(number >> 8), static_cast<char>(number)}),
              .queue = number,
              .timestamps = Timestamps::kernel,
              .max_payload_bytes = payload_bytes} {}

  const TransportInfo& info() const override { return info_; }
  int descriptor() const override { return own_.event.get(); }
  std::shared_ptr<PeerHandle> open_peer(const PeerSpec& /*spec*/, bool /*may_block*/) override {
    return std::make_shared<PeerHandle>();
  }

  bool send(const std::shared_ptr<PeerHandle>& /*handle*/, std::uint32_t peer,
            std::span<const std::uint8_t> payload, const SendTag& /*tag*/) override {
    Letter letter{.from = info_.address, .time = PacketClock::now()};
    std::copy(payload.begin(), payload.end(), letter.payload.begin());
    Mailbox& box = mailboxes_[peer / nics_per_host];
    std::unique_lock lock(box.mutex);
    box.letters[peer % nics_per_host].push_back(letter);
    const bool was_empty = box.letter_count++ == 0;
    lock.unlock();
    if (was_empty) eventfd_write(box.event.get(), 1);
    return true;
  }

  bool is_lost() const override { return false; }

  bool poll(TransportEvents& events) override {
    taken_.clear();
    {
      const std::scoped_lock lock(own_.mutex);
      taken_.swap(own_.letters[info_.queue % nics_per_host]);
      own_.letter_count -= taken_.size();
      eventfd_t unused = 0;
      if (own_.letter_count == 0 && info_.queue % nics_per_host == nics_per_host - 1)
        eventfd_read(own_.event.get(), &unused);
    }
    for (const Letter& letter : taken_) events.arrived({letter.payload, letter.from, letter.time});
    return true;
  }

 private:
  std::vector<Mailbox>& mailboxes_;
  Mailbox& own_;
  TransportInfo info_;
  std::vector<Letter> taken_;
};

class MemoryMachine : public Machine {
 public:
  MemoryMachine(std::vector<Mailbox>& mailboxes, std::size_t host)
      : Machine({}),
        mailboxes_(mailboxes),
        first_(static_cast<std::uint32_t>(host) * nics_per_host) {}

  DeviceChoice choose(TransportKind /*kind*/, std::span<const std::string> /*all*/) const override {
    DeviceChoice choice;
    for (std::uint32_t number = 0; number < nics_per_host; ++number)
      choice.devices.push_back({"nic" + std::to_string(number), number});
    return choice;
  }
  std::unique_ptr<Transport> open(TransportKind /*kind*/, const Device& device) const override {
    return std::make_unique<MemoryNic>(mailboxes_, first_ + device.number);
  }
  RawCounters counters(const Device& /*device*/) const override { return {{"nic/np_cnp_sent", 1}}; }

 private:
  std::vector<Mailbox>& mailboxes_;
  std::uint32_t first_;
};

/// As many probes as a two-tier fabric of these NICs has links: one within each NIC's leaf of 32
/// hosts, and one across the spines.
std::vector<Probe> standing_probes(std::uint32_t packet_count) {
  std::vector<Probe> probes;
  for (std::uint32_t nic = 0; nic < nic_count; ++nic)
    for (const std::uint32_t hosts_away : {1, 32})
      probes.push_back(
          {{nic}, {(nic + hosts_away * nics_per_host) % nic_count}, 0xc001, 0xc002, packet_count});
  return probes;
}

std::vector<Mailbox> make_mailboxes() {
  raise_descriptor_limit();
  return std::vector<Mailbox>(host_count);
}

/// A target is `INDEX:PORT`.
class DirectDialer : public Dialer {
 public:
  DirectDialer() {
    for (std::size_t host = 0; host < host_count; ++host)
      agents_.push_back(std::make_unique<Agent>(std::make_shared<MemoryMachine>(mailboxes_, host)));
  }

  void call(std::vector<AgentCall>& calls) override {
    in_parallel(calls.size(), 256, [&](std::size_t index) {
      AgentCall& call = calls[index];
      Envelope envelope;
      envelope.ParseFromString(call.envelope.SerializeAsString());
      Agent& agent = *agents_[std::stoul(call.target)];
      call.answers.ParseFromString(serve_envelope(envelope, agent, nullptr).SerializeAsString());
    });
  }

 private:
  std::vector<Mailbox> mailboxes_ = make_mailboxes();
  std::vector<std::unique_ptr<Agent>> agents_;
};

void time_rounds(benchmark::State& state, Controller& controller) {
  if (controller.endpoints().size() != nic_count)
    return state.SkipWithError("some agents did not answer");
  const std::vector<Probe> probes = standing_probes(static_cast<std::uint32_t>(state.range(0)));
  for ([[maybe_unused]] auto round : state) {
    const auto results = controller.run(probes, {.timeout = std::chrono::seconds(10)});
    controller.read_counters();
    for (const ProbeResult& result : results)
      if (result.received != probes[0].packet_count) return state.SkipWithError("a probe failed");
  }
  state.counters["probes"] = static_cast<double>(probes.size());
}

void round_with_direct_calls(benchmark::State& state) {
  Cluster cluster;
  for (std::size_t host = 0; host < host_count; ++host)
    cluster.hosts.push_back({"host" + std::to_string(host), std::to_string(host)});
  for (ClusterHost& host : cluster.hosts) host.devices.emplace();
  Controller controller(cluster, {}, std::make_shared<DirectDialer>());
  time_rounds(state, controller);
}

struct GrpcCluster {
  std::vector<Mailbox> mailboxes = make_mailboxes();
  LocalCluster agents{{.host_count = host_count, .make_machine = [this](std::size_t host) {
                         return std::make_shared<MemoryMachine>(mailboxes, host);
                       }}};
  Controller controller{agents.cluster()};
};

void round_over_grpc(benchmark::State& state) {
  // Never destroyed: shutting 2,048 servers down one by one would take longer than the benchmark.
  static auto* const cluster = new GrpcCluster();
  time_rounds(state, cluster->controller);
}

void configure_rounds(benchmark::internal::Benchmark* rounds) {
  rounds->ArgName("packets_per_probe")->Iterations(3)->MeasureProcessCPUTime()->UseRealTime();
  rounds->Unit(benchmark::kMillisecond);
}
BENCHMARK(round_with_direct_calls)->Arg(10)->Arg(100)->Apply(configure_rounds);
BENCHMARK(round_over_grpc)->Arg(10)->Apply(configure_rounds);

}  // namespace
}  // namespace fabricscope::hw
