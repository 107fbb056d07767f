#include "hw/transport/udp_transport.h"

#include <linux/sock_diag.h>
#include <net/if.h>

#include <cstring>
#include <map>
#include <mutex>

namespace fabricscope::hw {
namespace {

struct UdpPeer : PeerHandle {
  std::shared_ptr<Descriptor> socket;
  IpAddress address;
};

void read_time_and_hop_limit(msghdr& message, Arrival& arrival) {
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item; item = CMSG_NXTHDR(&message, item)) {
    if (item->cmsg_level == SOL_SOCKET) {
      timespec stamp{};
      std::memcpy(&stamp, CMSG_DATA(item), sizeof stamp);
      arrival.time = PacketClock::time_point(std::chrono::seconds(stamp.tv_sec) +
                                             std::chrono::nanoseconds(stamp.tv_nsec));
    } else {
      int hop_limit = 0;
      std::memcpy(&hop_limit, CMSG_DATA(item), sizeof hop_limit);
      arrival.hop_limit = static_cast<std::uint8_t>(hop_limit);
    }
  }
}

class UdpTransport : public Transport {
 public:
  UdpTransport(const LocalAddress& local, std::uint16_t port, std::uint32_t max_payload_bytes)
      : local_(local),
        interface_(if_nametoindex(local.netdev.c_str())),
        receiver_(open_receiving_socket(local, port)),
        buffers_(batch_size * max_payload_bytes) {
    // An emulator or a sandbox may lack it.
    const int yes = 1;
    const bool is_stamped =
        setsockopt(receiver_.get(), SOL_SOCKET, SO_TIMESTAMPNS, &yes, sizeof yes) == 0;
    set_socket_option(receiver_, SOL_SOCKET, SO_RCVBUF, 1 << 20);
    if (local.address.is_v4())
      set_socket_option(receiver_, IPPROTO_IP, IP_RECVTTL, 1);
    else
      set_socket_option(receiver_, IPPROTO_IPV6, IPV6_RECVHOPLIMIT, 1);
    SocketAddress bound;
    socklen_t size = bound.size();
    if (getsockname(receiver_.get(), bound.get(), &size) != 0) throw_errno("getsockname");
    info_ = {.address = local.address,
             .queue = bound.port(),
             .timestamps = is_stamped ? Timestamps::kernel : Timestamps::agent,
             .max_payload_bytes = max_payload_bytes};
  }

  const TransportInfo& info() const override { return info_; }
  int descriptor() const override { return receiver_.get(); }

  std::shared_ptr<PeerHandle> open_peer(const PeerSpec& spec, bool /*may_block*/) override {
    if (spec.peer.is_v4() != info_.address.is_v4()) return nullptr;
    auto peer = std::make_shared<UdpPeer>();
    peer->address = spec.peer;
    const std::scoped_lock lock(senders_mutex_);
    if (senders_.size() > 1024)
      std::erase_if(senders_, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Descriptor>& shared = senders_[{spec.source_port, spec.traffic_class}];
    peer->socket = shared.lock();
    if (peer->socket) return peer;
    Descriptor socket = open_sending_socket(local_, spec.source_port, spec.traffic_class);
    if (!socket) return nullptr;
    shared = peer->socket = std::make_shared<Descriptor>(std::move(socket));
    return peer;
  }

  bool send(const std::shared_ptr<PeerHandle>& peer, std::uint32_t peer_queue,
            std::span<const std::uint8_t> payload, const SendTag& /*tag*/) override {
    const auto& target = static_cast<const UdpPeer&>(*peer);
    const SocketAddress to(target.address, static_cast<std::uint16_t>(peer_queue));
    if (sendto(target.socket->get(), payload.data(), payload.size(), 0, to.get(), to.size()) >= 0)
      return true;
    return errno == ENETUNREACH || errno == EHOSTUNREACH || errno == ENETDOWN;
  }

  bool poll(TransportEvents& events) override {
    std::size_t total = 0;
    for (std::size_t count = batch_size; count == batch_size && total < 4096; total += count)
      count = receive_batch(events);
    // A buffer that was full holds far more than one batch.
    if (total >= batch_size && has_new_drops()) events.overflowed();
    return true;
  }

  /// A driver that is loaded again makes a new interface under the old name.
  bool is_lost() const override {
    return interface_ != 0 && if_nametoindex(local_.netdev.c_str()) != interface_;
  }

 private:
  static constexpr std::size_t batch_size = 16;

  std::size_t receive_batch(TransportEvents& events) {
    struct Slot {
      SocketAddress from;
      iovec buffer;
      alignas(
          cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec)) + CMSG_SPACE(sizeof(int))> control;
    };
    std::array<Slot, batch_size> slots;
    std::array<mmsghdr, batch_size> messages;
    for (std::size_t i = 0; i < batch_size; ++i) {
      Slot& slot = slots[i];
      slot.buffer = {&buffers_[i * info_.max_payload_bytes], info_.max_payload_bytes};
      messages[i].msg_hdr = {slot.from.get(),     slot.from.size(),   &slot.buffer, 1,
                             slot.control.data(), slot.control.size()};
    }
    const int count = recvmmsg(receiver_.get(), messages.data(), batch_size, 0, nullptr);
    for (int i = 0; i < count; ++i) {
      Arrival arrival{.payload = {&buffers_[i * info_.max_payload_bytes], messages[i].msg_len},
                      .from = slots[i].from.address(),
                      .time = PacketClock::now()};
      read_time_and_hop_limit(messages[i].msg_hdr, arrival);
      events.arrived(arrival);
    }
    return count < 0 ? 0 : count;
  }

  bool has_new_drops() {
    std::array<std::uint32_t, SK_MEMINFO_VARS> memory{};
    socklen_t size = sizeof memory;
    if (getsockopt(receiver_.get(), SOL_SOCKET, SO_MEMINFO, memory.data(), &size) != 0)
      return false;
    return std::exchange(drop_count_, memory[SK_MEMINFO_DROPS]) != memory[SK_MEMINFO_DROPS];
  }

  LocalAddress local_;
  unsigned interface_;
  TransportInfo info_;
  Descriptor receiver_;
  std::vector<std::uint8_t> buffers_;
  std::uint32_t drop_count_ = 0;
  std::mutex senders_mutex_;
  /// By source port and traffic class.
  std::map<std::pair<SourcePort, std::uint8_t>, std::weak_ptr<Descriptor>> senders_;
};

}  // namespace

std::unique_ptr<Transport> open_udp_transport(const LocalAddress& local, std::uint16_t port,
                                              std::uint32_t max_payload_bytes) {
  return std::make_unique<UdpTransport>(local, port, max_payload_bytes);
}

}  // namespace fabricscope::hw
