#include "hw/net/routes.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cstring>
#include <optional>

#include "model/basics/descriptor.h"

namespace fabricscope::hw {
namespace {

constexpr auto route_lifetime = std::chrono::seconds(1);

struct RouteQuestion {
  IpAddress from;
  IpAddress to;
  /// RTA_OIF or RTA_IIF.
  std::uint16_t side = RTA_OIF;
  unsigned interface = 0;
  unsigned flags = 0;
};

struct RouteMessage {
  nlmsghdr header;
  rtmsg route;
  std::array<char, 2048> attributes;

  rtattr* first_attribute() { return reinterpret_cast<rtattr*>(attributes.data()); }
  void add(std::uint16_t type, std::string_view value) {
    const rtattr head{static_cast<std::uint16_t>(RTA_LENGTH(value.size())), type};
    char* const end = &attributes[header.nlmsg_len - NLMSG_LENGTH(sizeof route)];
    std::memcpy(end, &head, sizeof head);
    value.copy(end + sizeof head, value.size());
    header.nlmsg_len += head.rta_len;
  }
};

/// As `ip route get` does. Whether the route has a gateway, and nothing where there is no route.
std::optional<bool> ask_for_gateway(const Descriptor& link, const RouteQuestion& question) {
  const bool is_v4 = question.to.is_v4();
  const std::uint8_t bit_count = is_v4 ? 32 : 128;
  RouteMessage message{{NLMSG_LENGTH(sizeof(rtmsg)), RTM_GETROUTE, NLM_F_REQUEST},
                       {.rtm_family = static_cast<std::uint8_t>(is_v4 ? AF_INET : AF_INET6),
                        .rtm_dst_len = bit_count,
                        .rtm_src_len = bit_count,
                        .rtm_flags = question.flags}};
  message.add(RTA_SRC, question.from.raw().substr(is_v4 ? 12 : 0));
  message.add(RTA_DST, question.to.raw().substr(is_v4 ? 12 : 0));
  message.add(question.side,
              {reinterpret_cast<const char*>(&question.interface), sizeof(unsigned)});
  if (send(link.get(), &message, message.header.nlmsg_len, 0) < 0 ||
      recv(link.get(), &message, sizeof message, 0) < 0)
    throw_errno("asking the kernel for a route");
  if (message.header.nlmsg_type != RTM_NEWROUTE) return std::nullopt;
  auto left = static_cast<unsigned>(
      std::min<std::size_t>(RTM_PAYLOAD(&message.header), message.attributes.size()));
  for (rtattr* item = message.first_attribute(); RTA_OK(item, left); item = RTA_NEXT(item, left))
    if (item->rta_type == RTA_GATEWAY || item->rta_type == RTA_VIA) return true;
  return false;
}

Route find_route(const std::string& netdev, const IpAddress& own, const IpAddress& peer) {
  const Descriptor any(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq state{};
  netdev.copy(state.ifr_name, IFNAMSIZ - 1);
  if (ioctl(any.get(), SIOCGIFFLAGS, &state) != 0 || (state.ifr_flags & IFF_RUNNING) == 0)
    return {};
  if ((state.ifr_flags & IFF_LOOPBACK) != 0) return {.is_on_link = true};
  const Descriptor link(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  const unsigned index = if_nametoindex(netdev.c_str());
  return {ask_for_gateway(link, {own, peer, RTA_OIF, index, RTM_F_FIB_MATCH}).has_value(),
          ask_for_gateway(link, {own, peer, RTA_OIF, index}) == false,
          !own.is_v4() || ask_for_gateway(link, {peer, own, RTA_IIF, index}).has_value()};
}

}  // namespace

Route Routes::to(const IpAddress& peer) {
  if (netdev_.empty() || peer.is_v4() != own_.is_v4()) return {};
  const std::scoped_lock lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now(); now > expiry_) {
    known_.clear();
    expiry_ = now + route_lifetime;
  }
  if (const auto found = known_.find(peer); found != known_.end()) return found->second;
  return known_[peer] = find_route(netdev_, own_, peer);
}

}  // namespace fabricscope::hw
