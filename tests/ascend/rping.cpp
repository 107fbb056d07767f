// A stand-in for CANN's HccnRping and AscendCL, over IPv4 sockets. It keeps the limits that the
// real library's source shows: 16 targets a call, one a destination, a connection before any
// packet, a pause after each packet, a buffer that must hold all replies, results that do not wait
// for them, replies from a port that nobody chooses, and a device that each thread must set.
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <poll.h>
#include <sys/time.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "hw/ascend/rping_abi.h"
#include "model/basics/descriptor.h"

namespace {

using fabricscope::Descriptor;
using namespace fabricscope::hw::rping;

constexpr std::uint16_t roce_udp_port = 4791;
/// Logical ids are not the physical ones.
constexpr std::int32_t logical_offset = 32;
thread_local std::int32_t current_device = -1;

struct Packet {
  /// A UD send, and to whom: the pinging or the answering queue pair.
  std::array<std::uint8_t, 8> header{0x64, 0, 0xff, 0xff, 0, 0, 0, 2};
  std::uint64_t task = 0;
  std::array<Stamp, 4> stamps{};
  std::array<char, most_payload_bytes> payload{};

  bool is_reply() const { return header.back() == 3; }
};

Stamp stamp_now() {
  timeval time{};
  gettimeofday(&time, nullptr);
  return {static_cast<std::uint64_t>(time.tv_sec), static_cast<std::uint64_t>(time.tv_usec)};
}

struct Place {
  Place(in_addr address, std::uint32_t port)
      : raw{.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = address} {}
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&raw); }

  sockaddr_in raw;
};

std::string interface_of(in_addr address) {
  ifaddrs* first = nullptr;
  getifaddrs(&first);
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry; entry = entry->ifa_next)
    if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
        reinterpret_cast<sockaddr_in*>(entry->ifa_addr)->sin_addr.s_addr == address.s_addr)
      return entry->ifa_name;
  return "lo";
}

class Npu {
 public:
  Npu(std::uint32_t logical_id, const Settings& settings)
      : logical_id_(static_cast<std::int32_t>(logical_id)),
        address_{inet_addr(settings.address)},
        netdev_(interface_of(address_)),
        buffer_(settings.buffer_bytes),
        receiver_(open(SOCK_DGRAM, roce_udp_port)),
        listener_(open(SOCK_STREAM, settings.port)) {
    if (is_open() && listen(listener_.get(), 64) == 0)
      server_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  }

  bool is_open() const { return receiver_ && listener_; }
  bool is_current() const { return current_device == logical_id_; }

  Status add(const Target& target, int timeout_ms) {
    const in_addr address{inet_addr(target.destination)};
    if (is_sending_ || target.payload_bytes > most_payload_bytes || target.service_level > 7)
      return Status::failed;
    if (const std::scoped_lock lock(mutex_); find(address) != peers_.end()) return Status::success;
    const Descriptor call = open(SOCK_STREAM, 0);
    const Place there(address, target.port);
    pollfd writable{.fd = call.get(), .events = POLLOUT};
    if ((connect(call.get(), there.get(), sizeof there.raw) != 0 && errno != EINPROGRESS) ||
        poll(&writable, 1, timeout_ms) != 1 || writable.revents != POLLOUT)
      return Status::failed;
    const std::scoped_lock lock(mutex_);
    peers_.push_back({address, target.payload_bytes, open(SOCK_DGRAM, target.source_port)});
    return Status::success;
  }

  Status remove(const Target& target) {
    const std::scoped_lock lock(mutex_);
    const auto peer = find({inet_addr(target.destination)});
    if (is_sending_ || peer == peers_.end()) return Status::failed;
    peers_.erase(peer);
    return Status::success;
  }

  Status start(std::uint32_t packet_count, std::uint32_t interval_ms) {
    if (is_sending_) return Status::failed;
    stop();
    const std::scoped_lock lock(mutex_);
    if (peers_.empty() || packet_count * peers_.size() * record_bytes >= buffer_.size())
      return Status::failed;
    std::fill_n(buffer_.begin(), std::exchange(record_count_, 0) * record_bytes, 0);
    for (Peer& peer : peers_) peer.result = {.state = Result::valid};
    is_sending_ = true;
    sender_ = std::jthread([=, this, task = ++task_](const std::stop_token& stop) {
      for (std::uint32_t count = 0; count < packet_count && !stop.stop_requested(); ++count)
        for (Peer& peer : peers_) send_request(peer, task, interval_ms);
      is_sending_ = false;
    });
    return Status::success;
  }

  void stop() { sender_ = {}; }

  Status read(const Target& target, Result& result) {
    if (is_sending_) return Status::again;
    const std::scoped_lock lock(mutex_);
    const auto peer = find({inet_addr(target.destination)});
    if (peer == peers_.end()) return Status::failed;
    result = peer->result;
    return Status::success;
  }

  std::span<char> records() {
    const std::scoped_lock lock(mutex_);
    const std::size_t used_bytes = record_count_ * record_bytes;
    copy_.resize(buffer_.size());
    std::copy_n(buffer_.begin(), std::max(used_bytes, std::exchange(copied_bytes_, used_bytes)),
                copy_.begin());
    return copy_;
  }

 private:
  struct Peer {
    in_addr address;
    std::uint32_t payload_bytes = 0;
    Descriptor socket;
    Result result;
  };

  std::list<Peer>::iterator find(in_addr address) {
    return std::ranges::find(peers_, address.s_addr,
                             [](const Peer& peer) { return peer.address.s_addr; });
  }

  Descriptor open(int type, std::uint32_t port) const {
    Descriptor result(socket(AF_INET, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int yes = 1;
    setsockopt(result.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    setsockopt(result.get(), SOL_SOCKET, SO_BINDTODEVICE, netdev_.data(),
               static_cast<socklen_t>(netdev_.size()));
    const Place here(address_, port);
    return bind(result.get(), here.get(), sizeof here.raw) == 0 ? std::move(result) : Descriptor();
  }

  void send_request(Peer& peer, std::uint64_t task, std::uint32_t interval_ms) {
    const Packet packet{.task = task, .stamps = {stamp_now()}};
    const Place there(peer.address, roce_udp_port);
    sendto(peer.socket.get(), &packet, offsetof(Packet, payload) + peer.payload_bytes, 0,
           there.get(), sizeof there.raw);
    std::this_thread::sleep_for(std::chrono::milliseconds(interval_ms));
    const std::scoped_lock lock(mutex_);
    ++peer.result.sent_count;
  }

  void serve(const std::stop_token& stop) {
    std::array<pollfd, 2> waits{{{receiver_.get(), POLLIN}, {listener_.get(), POLLIN}}};
    while (!stop.stop_requested()) {
      poll(waits.data(), waits.size(), 100);
      if (waits[1].revents != 0) close(accept(listener_.get(), nullptr, nullptr));
      Packet packet;
      sockaddr_in from{};
      socklen_t from_size = sizeof from;
      const ssize_t size = recvfrom(receiver_.get(), &packet, sizeof packet, 0,
                                    reinterpret_cast<sockaddr*>(&from), &from_size);
      if (size < static_cast<ssize_t>(offsetof(Packet, payload)) || packet.header[0] != 0x64)
        continue;
      packet.is_reply() ? take_reply(packet, from.sin_addr) : answer(packet, size, from.sin_addr);
    }
  }

  void answer(Packet& packet, std::size_t size, in_addr prober) {
    packet.stamps[1] = stamp_now();
    Descriptor& socket = reply_sockets_[prober.s_addr];
    if (!socket) socket = open(SOCK_DGRAM, 0xc000 + std::random_device()() % 0x4000);
    const Place there(prober, roce_udp_port);
    packet.header.back() = 3;
    packet.stamps[2] = stamp_now();
    sendto(socket.get(), &packet, size, 0, there.get(), sizeof there.raw);
  }

  void take_reply(const Packet& packet, in_addr from) {
    Record record{.stamps = packet.stamps};
    record.stamps[3] = stamp_now();
    const std::scoped_lock lock(mutex_);
    const auto peer = find(from);
    if (packet.task != task_ || peer == peers_.end() ||
        (record_count_ + 1) * record_bytes > buffer_.size())
      return;
    ++peer->result.received_count;
    inet_ntop(AF_INET, &address_, record.source.data(), sizeof record.source);
    inet_ntop(AF_INET, &from, record.destination.data(), sizeof record.destination);
    std::memcpy(&buffer_[record_count_++ * record_bytes], &record, sizeof record);
  }

  std::int32_t logical_id_;
  in_addr address_;
  std::string netdev_;
  std::mutex mutex_;
  std::vector<char> buffer_;
  std::vector<char> copy_;
  std::size_t record_count_ = 0;
  std::size_t copied_bytes_ = 0;
  std::uint64_t task_ = 0;
  std::list<Peer> peers_;
  std::map<in_addr_t, Descriptor> reply_sockets_;
  Descriptor receiver_;
  Descriptor listener_;
  std::atomic<bool> is_sending_ = false;
  std::jthread server_;
  std::jthread sender_;
};

/// Calls `visit(npu, index)` for each target until one fails.
template <typename Visit>
Status for_each_target(Context context, std::uint32_t count, const Visit& visit) {
  Npu& npu = *static_cast<Npu*>(context);
  if (!npu.is_current() || count > most_targets_per_call) return Status::bad_parameter;
  for (std::uint32_t index = 0; index < count; ++index)
    if (const Status status = visit(npu, index); status != Status::success) return status;
  return Status::success;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these names are CANN's
extern "C" {

int aclrtGetLogicDevIdByPhyDevId(std::int32_t physical_id, std::int32_t* logical_id) {
  *logical_id = physical_id + logical_offset;
  return 0;
}

int aclrtSetDevice(std::int32_t logical_id) {
  current_device = logical_id;
  return logical_id >= logical_offset ? 0 : 1;
}

Status HccnRpingInit(std::uint32_t logical_id, Settings* settings, Context* context) {
  auto npu = std::make_unique<Npu>(logical_id, *settings);
  if (!npu->is_open() || !npu->is_current()) return Status::failed;
  *context = npu.release();
  return Status::success;
}

Status HccnRpingDeinit(Context context) {
  delete static_cast<Npu*>(context);
  return Status::success;
}

Status HccnRpingAddTargetWithCfg(Context context, std::uint32_t count, Target* targets,
                                 AddingOptions* options) {
  return for_each_target(context, count, [&](Npu& npu, std::uint32_t index) {
    return npu.add(targets[index], static_cast<int>(options->connect_timeout_ms));
  });
}

Status HccnRpingRemoveTarget(Context context, std::uint32_t count, Target* targets) {
  return for_each_target(context, count,
                         [&](Npu& npu, std::uint32_t index) { return npu.remove(targets[index]); });
}

Status HccnRpingBatchPingStart(Context context, std::uint32_t packet_count,
                               std::uint32_t interval_ms, std::uint32_t timeout_ms) {
  if (packet_count == 0 || interval_ms == 0 || timeout_ms == 0) return Status::failed;
  return for_each_target(
      context, 1, [&](Npu& npu, std::uint32_t) { return npu.start(packet_count, interval_ms); });
}

Status HccnRpingBatchPingStop(Context context) {
  static_cast<Npu*>(context)->stop();
  return Status::success;
}

Status HccnRpingGetResult(Context context, std::uint32_t count, Target* targets, Result* results) {
  return for_each_target(context, count, [&](Npu& npu, std::uint32_t index) {
    return npu.read(targets[index], results[index]);
  });
}

Status HccnRpingGetPayload(Context context, void** records, std::uint32_t* size_bytes) {
  const std::span<char> all = static_cast<Npu*>(context)->records();
  *records = all.data();
  *size_bytes = static_cast<std::uint32_t>(all.size());
  return Status::success;
}
}
// NOLINTEND(readability-identifier-naming)
