#include "tests/hw/fake_roce.h"

#include <sys/eventfd.h>

#include <deque>
#include <filesystem>

#include "model/basics/descriptor.h"

namespace fabricscope::hw {

class FakeRoce::Port : public VerbsPort {
 public:
  Port(FakeRoce& network, std::size_t host)
      : network_(network), host_(host), address_(network.address(host)) {}
  ~Port() override {
    const std::scoped_lock lock(network_.mutex_);
    std::erase_if(network_.started_, [&](const auto& entry) { return entry.second == this; });
  }

  PortFacts facts() override { return network_.facts; }
  std::vector<GidEntry> gids() override {
    return {{0, IpAddress::parse("fe80::1").value_or(address_), true, "fabric0"},
            {1, address_, false, "fabric0"},
            {2, IpAddress::parse("192.0.2.200").value_or(address_), true, "fabric0"},
            {network_.gid_index, address_, true, "fabric0"}};
  }

  std::span<std::uint8_t> start(std::size_t buffer_bytes, std::uint32_t /*depth*/) override {
    const std::scoped_lock lock(network_.mutex_);
    network_.started_[address_] = this;
    memory_.resize(buffer_bytes);
    return memory_;
  }

  std::uint32_t create_queue(std::uint32_t /*send_depth*/, std::uint32_t /*depth*/) override {
    const std::scoped_lock lock(network_.mutex_);
    queues_[network_.next_queue_];
    return network_.next_queue_++;
  }

  bool recover(std::uint32_t queue) override {
    const std::scoped_lock lock(network_.mutex_);
    if (!queues_.at(queue).is_broken) return false;
    queues_[queue] = {};
    std::erase_if(done_, [&](const auto& entry) { return entry.first.queue == queue; });
    return true;
  }

  std::shared_ptr<AddressHandle> create_handle(const HandleSpec& spec) override {
    const std::scoped_lock lock(network_.mutex_);
    ++network_.handle_count;
    if (spec.service_level > network_.top_service_level) throw_errno("ibv_create_ah", EINVAL);
    if (network_.behind_dead_gateway.contains(address_)) return nullptr;
    auto handle = std::make_shared<Handle>();
    handle->spec = spec;
    return handle;
  }

  bool post_receive(std::uint32_t queue, std::uint64_t work_id,
                    std::span<std::uint8_t> buffer) override {
    const std::scoped_lock lock(network_.mutex_);
    if (network_.refused_receive_count > 0) {
      --network_.refused_receive_count;
      return false;
    }
    queues_.at(queue).receives.emplace_back(work_id, buffer);
    if (queues_[queue].is_broken) flush(queue);
    return true;
  }

  bool post_send(std::uint32_t queue, std::uint64_t work_id, std::span<const std::uint8_t> payload,
                 const AddressHandle& any_handle, std::uint32_t peer_queue) override {
    const std::scoped_lock lock(network_.mutex_);
    const auto& handle = static_cast<const Handle&>(any_handle);
    const HandleSpec& spec = handle.spec;
    const FakePacket packet{
        address_,       spec.peer, source_port(queue, spec), spec.traffic_class, spec.service_level,
        payload.size(), queue};
    // Far more than the wire takes, so that a turnaround that is not subtracted would show.
    const std::uint64_t time = network_.time_ns_ += 64'000;
    complete({work_id, queue, !queues_.at(queue).is_broken, 0, ticks(time)},
             handle.weak_from_this());
    if (spec.gid_index != network_.gid_index) ++network_.misuse_count;
    if (queues_[queue].is_broken || payload.size() > network_.facts.mtu_bytes) return true;
    network_.packets.push_back(packet);
    const auto peer = network_.started_.find(spec.peer);
    if (peer != network_.started_.end() && !(network_.drops && network_.drops(packet)))
      peer->second->receive(peer_queue, packet, payload, time + wire_ns);
    return true;
  }

  int descriptor() const override { return event_.get(); }

  bool is_present() const override { return !is_reset_; }

  void reset() {
    is_reset_ = true;
    eventfd_write(event_.get(), 1);
  }

  bool poll(std::vector<Completion>& completions) override {
    const std::scoped_lock lock(network_.mutex_);
    ++network_.poll_count;
    if (is_reset_) return false;
    eventfd_t unused = 0;
    eventfd_read(event_.get(), &unused);
    for (const auto& [completion, handle] : done_) {
      completions.push_back(completion);
      if (handle && handle->expired()) ++network_.misuse_count;
    }
    done_.clear();
    return true;
  }

  void break_queues() {
    for (auto& [number, queue] : queues_) {
      queue.is_broken = true;
      flush(number);
    }
  }

 private:
  struct Handle : AddressHandle, std::enable_shared_from_this<Handle> {
    HandleSpec spec;
  };
  using HandleUse = std::optional<std::weak_ptr<const Handle>>;
  struct Queue {
    std::deque<std::pair<std::uint64_t, std::span<std::uint8_t>>> receives;
    bool is_broken = false;
  };

  SourcePort source_port(std::uint32_t queue, const HandleSpec& spec) const {
    const auto port = [](std::uint64_t bits) { return static_cast<SourcePort>(0xc000 | bits); };
    if (network_.driver == "rxe") return port(queue * 1640531527ULL % (1ULL << 32) >> 18);
    if (spec.flow_label == 0) return port(network_.packets.size() * 7919 + 1);
    return port((spec.flow_label ^ spec.flow_label >> 14) & 0x3fff);
  }

  /// Each NIC's counter has an offset of its own, and wraps soon after the start.
  std::uint64_t ticks(std::uint64_t time_ns) const {
    const NicClock& clock = network_.facts.clock;
    return (time_ns * clock.rate_khz / 1'000'000 - 12'345 * (host_ + 1)) & clock.mask;
  }

  void complete(const Completion& completion, const HandleUse& handle = std::nullopt) {
    done_.emplace_back(completion, handle);
    eventfd_write(event_.get(), 1);
  }

  void flush(std::uint32_t queue) {
    for (const auto& [work_id, buffer] : std::exchange(queues_[queue].receives, {}))
      complete({work_id, queue, false});
  }

  void receive(std::uint32_t number, const FakePacket& packet,
               std::span<const std::uint8_t> payload, std::uint64_t time_ns) {
    const auto queue = queues_.find(number);
    if (queue == queues_.end() || queue->second.receives.empty()) return;
    const auto [work_id, buffer] = queue->second.receives.front();
    queue->second.receives.pop_front();
    std::fill_n(buffer.begin(), 40, 0xee);
    if (packet.from.is_v4())
      std::copy_n(&packet.from.bytes[12], 4, &buffer[20 + 12]);
    else
      std::copy_n(packet.from.bytes.begin(), 16, &buffer[8]);
    // The hop limit, after three routers.
    buffer[packet.from.is_v4() ? 20 + 8 : 7] = 61;
    std::copy(payload.begin(), payload.end(), &buffer[40]);
    complete(
        {work_id, number, true, static_cast<std::uint32_t>(40 + payload.size()), ticks(time_ns)});
  }

  FakeRoce& network_;
  std::size_t host_;
  IpAddress address_;
  std::atomic<bool> is_reset_ = false;
  Descriptor event_{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  std::vector<std::uint8_t> memory_;
  std::map<std::uint32_t, Queue> queues_;
  std::vector<std::pair<Completion, HandleUse>> done_;
};

namespace {

/// The fake's addresses exist nowhere else, so its traces must not reach a socket.
class UntracedMachine : public Machine {
 public:
  using Machine::Machine;
  std::vector<std::optional<Hops>> trace(std::span<const UdpFlow> flows,
                                         const TraceSettings& /*settings*/) const override {
    return {flows.size(), Hops()};
  }
};

}  // namespace

IpAddress FakeRoce::address(std::size_t host) const {
  return IpAddress::parse((is_v6 ? "2001:db8::" : "192.0.2.") + std::to_string(host + 1))
      .value_or(IpAddress());
}

std::unique_ptr<VerbsPort> FakeRoce::open(std::size_t host) {
  return std::make_unique<Port>(*this, host);
}

std::shared_ptr<Machine> FakeRoce::machine(std::size_t host) {
  const std::string folder = sysfs.file("class/infiniband/fake0/device");
  if (std::filesystem::create_directories(folder)) {
    if (driver == "rxe")
      sysfs.write("class/infiniband/fake0/parent", "fabric0\n");
    else
      std::filesystem::create_symlink("../../bus/pci/drivers/" + driver, folder + "/driver");
  }
  const Device interface {
    .addresses = { {.address = address(host), .netdev = "fabric0"} }
  };
  return std::make_shared<UntracedMachine>(
      MachineOptions{.max_payload_bytes = 2048,
                     .sysfs = Sysfs(sysfs.path()),
                     .sysctl = Sysfs(sysfs.path()),
                     .list_interfaces = [interface] { return std::vector{interface}; },
                     .list_ports = [] { return std::vector<VerbsPortName>{{"fake0"}}; },
                     .open_port = [this, host](const VerbsPortName&) { return open(host); }});
}

void FakeRoce::reset(std::size_t host) {
  const std::scoped_lock lock(mutex_);
  started_.at(address(host))->reset();
}

void FakeRoce::break_queues(std::size_t host) {
  const std::scoped_lock lock(mutex_);
  started_.at(address(host))->break_queues();
}

}  // namespace fabricscope::hw
