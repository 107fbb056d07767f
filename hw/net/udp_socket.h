#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>

#include "hw/net/ip_address.h"
#include "model/basics/descriptor.h"

namespace fabricscope::hw {

/// An address and a port as the socket calls take them.
class SocketAddress {
 public:
  SocketAddress() = default;
  SocketAddress(const IpAddress& address, std::uint16_t port, std::uint32_t flow_label = 0);

  static IpAddress address_of(const sockaddr& raw);

  sockaddr* get() { return &storage_.any; }
  const sockaddr* get() const { return &storage_.any; }
  static constexpr socklen_t size() { return sizeof(sockaddr_in6); }
  IpAddress address() const { return address_of(storage_.any); }
  std::uint16_t port() const { return ntohs(storage_.v4.sin_port); }

 private:
  union {
    sockaddr_in6 v6;
    sockaddr_in v4;
    sockaddr any;
  } storage_{};
};

/// One of this host's addresses. Sockets are bound to its interface too: RoCE leaves by that one
/// whatever the main routing table says, and under a VRF nothing else would bind.
struct LocalAddress {
  IpAddress address;
  /// Empty: any.
  std::string netdev;
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 trips over the generated comparison
  friend auto operator<=>(const LocalAddress&, const LocalAddress&) = default;
};

/// A non-blocking socket that receives at this address. Throws std::system_error.
Descriptor open_receiving_socket(const LocalAddress& local, std::uint16_t port);

/// A non-blocking socket that sends from this address and port, which it shares with its like.
/// Empty where another program holds the port.
Descriptor open_sending_socket(const LocalAddress& local, std::uint16_t port,
                               std::uint8_t traffic_class);

/// Throws std::system_error.
void set_socket_option(const Descriptor& socket, int level, int name, int value);

/// Lifts the soft limit on open files, which is often 1,024, to the hard one.
void raise_descriptor_limit();

}  // namespace fabricscope::hw
