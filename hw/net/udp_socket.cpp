#include "hw/net/udp_socket.h"

#include <sys/resource.h>

#include <cstring>

namespace fabricscope::hw {
namespace {

Descriptor new_udp_socket(const IpAddress& address) {
  const int family = address.is_v4() ? AF_INET : AF_INET6;
  return Descriptor(socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

bool bind_to(const Descriptor& socket, const LocalAddress& local, std::uint16_t port) {
  const auto& [address, netdev] = local;
  return (netdev.empty() || setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, netdev.data(),
                                       static_cast<socklen_t>(netdev.size())) == 0) &&
         bind(socket.get(), SocketAddress(address, port).get(), SocketAddress::size()) == 0;
}

}  // namespace

SocketAddress::SocketAddress(const IpAddress& address, std::uint16_t port,
                             std::uint32_t flow_label) {
  if (address.is_v4()) {
    storage_.v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    std::memcpy(&storage_.v4.sin_addr, &address.bytes[12], 4);
  } else {
    storage_.v6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_flowinfo = htonl(flow_label)};
    std::memcpy(&storage_.v6.sin6_addr, address.bytes.data(), 16);
  }
}

IpAddress SocketAddress::address_of(const sockaddr& raw) {
  const char* bytes = reinterpret_cast<const char*>(&raw);
  return raw.sa_family == AF_INET
             ? IpAddress::from_bytes({bytes + offsetof(sockaddr_in, sin_addr), 4})
             : IpAddress::from_bytes({bytes + offsetof(sockaddr_in6, sin6_addr), 16});
}

Descriptor open_receiving_socket(const LocalAddress& local, std::uint16_t port) {
  Descriptor socket = new_udp_socket(local.address);
  if (!socket || !bind_to(socket, local, port)) {
    const int code = errno;
    throw_errno("binding UDP " + host_and_port(local.address.text(), port), code);
  }
  return socket;
}

Descriptor open_sending_socket(const LocalAddress& local, std::uint16_t port,
                               std::uint8_t traffic_class) {
  Descriptor socket = new_udp_socket(local.address);
  if (!socket) return {};
  set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (local.address.is_v4()) {
    set_socket_option(socket, IPPROTO_IP, IP_TOS, traffic_class);
  } else {
    set_socket_option(socket, IPPROTO_IPV6, IPV6_TCLASS, traffic_class);
    // A label of the kernel's choosing would let a probe and its trace hash differently.
    set_socket_option(socket, IPPROTO_IPV6, IPV6_AUTOFLOWLABEL, 0);
  }
  return bind_to(socket, local, port) ? std::move(socket) : Descriptor();
}

void set_socket_option(const Descriptor& socket, int level, int name, int value) {
  if (setsockopt(socket.get(), level, name, &value, sizeof value) != 0) throw_errno("setsockopt");
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace fabricscope::hw
