#include "hw/net/tracer.h"

// clang-format off
#include <ctime>  // <linux/errqueue.h> needs timespec.
#include <linux/errqueue.h>
// clang-format on
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <sys/epoll.h>

#include <algorithm>
#include <map>

#include "hw/net/datagram.h"
#include "hw/net/udp_socket.h"

namespace fabricscope::hw {
namespace {

using TraceClock = std::chrono::steady_clock;

/// Bounds the sockets that are open at once.
constexpr std::size_t flows_per_window = 768;
/// IPV6_FLOWINFO_SEND. Its header, <linux/in6.h>, clashes with glibc's.
constexpr int send_flow_label_option = 33;
/// The base and the datagram transport header of InfiniBand.
constexpr std::size_t ud_header_bytes = 20;
constexpr std::uint8_t ud_send_opcode = 0x64;
using TracePacket = std::array<std::uint8_t, ud_header_bytes + Datagram::size_bytes>;

/// Some switches hash the destination QP, which follows the opcode and the default partition key.
std::span<const std::uint8_t> write_trace_packet(const UdpFlow& flow, const Datagram& datagram,
                                                 TracePacket& packet) {
  const std::uint32_t queue = flow.destination_queue.value_or(0);
  const auto byte = [&](int shift) { return static_cast<std::uint8_t>(queue >> shift); };
  packet = {ud_send_opcode, 0, 0xff, 0xff, 0, byte(16), byte(8), byte(0)};
  encode_datagram(datagram, std::span(packet).subspan(ud_header_bytes));
  return std::span(packet).subspan(flow.destination_queue ? 0 : ud_header_bytes);
}

std::optional<Datagram> read_trace_packet(std::span<const std::uint8_t> quoted) {
  const bool has_header = quoted.size() > ud_header_bytes && quoted[0] == ud_send_opcode;
  return decode_datagram(quoted.subspan(has_header ? ud_header_bytes : 0));
}

/// The router that reported an expired hop limit, if this message from an error queue is that.
std::optional<IpAddress> expiry_reporter(msghdr& message) {
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item; item = CMSG_NXTHDR(&message, item)) {
    if (item->cmsg_type != IP_RECVERR && item->cmsg_type != IPV6_RECVERR) continue;
    auto* error = reinterpret_cast<sock_extended_err*>(CMSG_DATA(item));
    if ((error->ee_origin == SO_EE_ORIGIN_ICMP && error->ee_type == ICMP_TIME_EXCEEDED) ||
        (error->ee_origin == SO_EE_ORIGIN_ICMP6 && error->ee_type == ICMP6_TIME_EXCEEDED))
      return SocketAddress::address_of(*SO_EE_OFFENDER(error));
  }
  return std::nullopt;
}

/// Sends all hop limits of a flow at once, and tells the answers apart by the payload that they
/// quote. Where a router quotes the headers alone, the missing hops are then asked one at a time.
class TraceWindow {
 public:
  TraceWindow(std::span<const UdpFlow> flows, const TraceSettings& settings)
      : settings_(settings),
        poller_(epoll_create1(EPOLL_CLOEXEC)),
        token_(TraceClock::now().time_since_epoch().count()) {
    if (!poller_) throw_errno("epoll_create1");
    for (const UdpFlow& flow : flows) states_.push_back({.flow = flow, .socket = socket_for(flow)});
  }

  void run(std::vector<std::optional<Hops>>& results) {
    for (std::uint32_t index = 0; index < states_.size(); ++index) {
      FlowState& state = states_[index];
      if (!sockets_[state.socket] || TraceClock::now() > settings_.deadline) continue;
      state.hops.resize(settings_.max_hops);
      for (std::uint32_t limit = 1; limit <= settings_.max_hops; ++limit) send(index, limit);
      pace();
    }
    listen_until(TraceClock::now() + settings_.timeout);
    for (single_limit_ = 1; single_limit_ <= settings_.max_hops; ++single_limit_) ask_singly();
    for (FlowState& state : states_) {
      const bool was_sent = !state.hops.empty();
      while (!state.hops.empty() && !state.hops.back()) state.hops.pop_back();
      results.push_back(was_sent ? std::optional(std::move(state.hops)) : std::nullopt);
    }
  }

 private:
  struct FlowState {
    UdpFlow flow;
    std::size_t socket = 0;
    Hops hops;
    /// Answers that quoted no payload and are not yet placed.
    std::uint32_t unplaced_count = 0;
  };

  std::size_t socket_for(const UdpFlow& flow) {
    const auto [entry, is_new] =
        socket_indexes_.try_emplace({flow.source, flow.source_port}, sockets_.size());
    if (!is_new) return entry->second;
    const Descriptor& socket = sockets_.emplace_back(
        open_sending_socket({flow.source, flow.netdev}, flow.source_port, settings_.traffic_class));
    if (!socket) return entry->second;
    if (flow.source.is_v4()) {
      set_socket_option(socket, IPPROTO_IP, IP_RECVERR, 1);
    } else {
      set_socket_option(socket, IPPROTO_IPV6, IPV6_RECVERR, 1);
      set_socket_option(socket, IPPROTO_IPV6, send_flow_label_option, 1);
    }
    epoll_event event{.events = EPOLLERR, .data = {.u64 = entry->second}};
    if (epoll_ctl(poller_.get(), EPOLL_CTL_ADD, socket.get(), &event) != 0)
      throw_errno("epoll_ctl");
    return entry->second;
  }

  void send(std::uint32_t index, std::uint32_t hop_limit) {
    const FlowState& state = states_[index];
    const Descriptor& socket = sockets_[state.socket];
    const bool is_v4 = state.flow.source.is_v4();
    set_socket_option(socket, is_v4 ? IPPROTO_IP : IPPROTO_IPV6, is_v4 ? IP_TTL : IPV6_UNICAST_HOPS,
                      static_cast<int>(hop_limit));
    TracePacket buffer;
    const auto packet =
        write_trace_packet(state.flow, {DatagramKind::trace, token_, index, hop_limit}, buffer);
    const SocketAddress to(state.flow.destination, state.flow.destination_port,
                           state.flow.flow_label);
    // An ICMP error that has arrived since the last call fails this one in its place.
    for (int attempt = 0; attempt < 4; ++attempt) {
      if (sendto(socket.get(), packet.data(), packet.size(), 0, to.get(), to.size()) >= 0) return;
      drain(state.socket);
    }
  }

  void ask_singly() {
    bool has_asked = false;
    for (std::uint32_t index = 0; index < states_.size(); ++index) {
      const FlowState& state = states_[index];
      if (state.unplaced_count == 0 || state.hops[single_limit_ - 1]) continue;
      if (TraceClock::now() > settings_.deadline) break;
      send(index, single_limit_);
      pace();
      has_asked = true;
    }
    if (has_asked) listen_until(TraceClock::now() + settings_.timeout);
  }

  void pace() {
    const auto gap = std::chrono::nanoseconds(1'000'000'000 / settings_.traces_per_second);
    next_start_ = std::max(next_start_ + gap, TraceClock::now() - std::chrono::milliseconds(2));
    listen_until(next_start_);
  }

  void listen_until(TraceClock::time_point end) {
    std::array<epoll_event, flows_per_window> events;
    do {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - TraceClock::now());
      const int ready = epoll_wait(poller_.get(), events.data(), events.size(),
                                   std::max(0, static_cast<int>(left.count())));
      for (int event = 0; event < ready; ++event) drain(events[event].data.u64);
    } while (TraceClock::now() < end);
  }

  void drain(std::size_t socket) {
    for (int count = 0; count < 1024; ++count) {
      TracePacket quoted{};
      alignas(cmsghdr) std::array<char, 256> control{};
      SocketAddress destination;
      iovec buffer{quoted.data(), quoted.size()};
      msghdr message{destination.get(), destination.size(), &buffer, 1,
                     control.data(),    control.size()};
      const ssize_t size = recvmsg(sockets_[socket].get(), &message, MSG_ERRQUEUE);
      if (size < 0) return;
      const auto router = expiry_reporter(message);
      if (!router) continue;
      if (const auto datagram = read_trace_packet(std::span(quoted).first(size)))
        place_quoted(*datagram, *router);
      else
        place_unquoted(socket, destination.address(), *router);
    }
  }

  void place_quoted(const Datagram& datagram, const IpAddress& router) {
    if (datagram.token != token_ || datagram.train >= states_.size()) return;
    Hops& hops = states_[datagram.train].hops;
    if (datagram.sequence - 1 < hops.size()) hops[datagram.sequence - 1] = router;
  }

  void place_unquoted(std::size_t socket, const IpAddress& destination, const IpAddress& router) {
    for (FlowState& state : states_) {
      if (state.socket != socket || state.flow.destination != destination || state.hops.empty())
        continue;
      if (single_limit_ == 0) {
        ++state.unplaced_count;
      } else if (state.unplaced_count > 0 && !state.hops[single_limit_ - 1]) {
        state.hops[single_limit_ - 1] = router;
        --state.unplaced_count;
      }
    }
  }

  TraceSettings settings_;
  Descriptor poller_;
  std::uint64_t token_;
  std::vector<Descriptor> sockets_;
  std::map<std::pair<IpAddress, std::uint16_t>, std::size_t> socket_indexes_;
  std::vector<FlowState> states_;
  TraceClock::time_point next_start_ = TraceClock::now();
  /// The only hop limit in flight, or 0 while all are.
  std::uint32_t single_limit_ = 0;
};

}  // namespace

std::vector<std::optional<Hops>> trace_flows(std::span<const UdpFlow> flows,
                                             const TraceSettings& settings) {
  std::vector<std::optional<Hops>> results;
  while (results.size() < flows.size() && TraceClock::now() < settings.deadline) {
    const std::size_t count = std::min(flows_per_window, flows.size() - results.size());
    TraceWindow(flows.subspan(results.size(), count), settings).run(results);
  }
  results.resize(flows.size());
  return results;
}

std::chrono::milliseconds longest_trace_time(std::size_t flow_count,
                                             const TraceSettings& settings) {
  const auto window_count = static_cast<std::int64_t>(flow_count / flows_per_window + 1);
  const std::chrono::milliseconds sending(flow_count * 1000 / settings.traces_per_second);
  return (sending + window_count * settings.timeout) * (settings.max_hops + 1);
}

}  // namespace fabricscope::hw
