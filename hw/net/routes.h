#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "hw/net/ip_address.h"

namespace fabricscope::hw {

/// What this host's own tables do with the packets to and from a peer.
struct Route {
  /// Without one, the kernel would ask for the peer by ARP, and its silence would look like loss.
  bool exists = true;
  /// It has no gateway.
  bool is_on_link = false;
  /// Whether the IP stack takes the peer's packets from this interface, which rp_filter may forbid.
  bool is_heard = true;
};

/// Asks the kernel about the routes of one address on one interface. Safe from any thread.
class Routes {
 public:
  Routes(std::string netdev, const IpAddress& own) : netdev_(std::move(netdev)), own_(own) {}

  /// Objects to nothing while the interface is down or unknown: a dead port must show as loss.
  Route to(const IpAddress& peer);

 private:
  std::string netdev_;
  IpAddress own_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point expiry_;
  std::map<IpAddress, Route> known_;
};

}  // namespace fabricscope::hw
