#include "model/io/ping_list.h"

#include <fmt/core.h>

#include <unordered_map>

#include "model/basics/text.h"
#include "model/graph/ip_address.h"
#include "model/io/csv.h"

namespace fabricscope {
namespace {

/// A full mesh of 2,048 endpoints.
constexpr std::size_t max_ping_count = 1 << 22;

/// No endpoint for an address that several share.
using EndpointsByAddress = std::unordered_map<std::string_view, std::optional<NodeId>>;

EndpointsByAddress endpoints_by_address(const Topology& topology) {
  EndpointsByAddress owners;
  for (const NodeId node : topology.endpoints()) {
    const auto own = [&](const Address& address) {
      std::optional<NodeId>& owner = owners.try_emplace(address, node).first->second;
      if (owner != node) owner.reset();
    };
    for (const Address& address : topology.node(node).addresses) own(address);
    for (const ArcId arc : topology.arcs_from(node)) own(topology.head_address(opposite(arc)));
  }
  return owners;
}

}  // namespace

std::vector<Ping> read_ping_list(const TextFile& file, const Topology& topology) {
  const EndpointsByAddress owners = endpoints_by_address(topology);
  const auto endpoint = [&](std::string_view text) {
    const auto found =
        topology.find_node(text) ? owners.end() : owners.find(canonical_address(text));
    if (found == owners.end()) return topology.endpoint_named(text);
    const std::optional<NodeId> owner = found->second;
    if (!owner)
      throw InputError("several endpoints have the address " + quote(text) + "; use a name");
    return *owner;
  };
  std::vector<Ping> pings;
  read_csv(file, {"src", "dst"}, [&](const CsvRow& row) {
    if (pings.size() == max_ping_count)
      row.fail("src", fmt::format("more than {} pings; check the list in parts", max_ping_count));
    const auto port = [&](std::string_view column) -> std::optional<SourcePort> {
      if (!row.has(column)) return std::nullopt;
      return static_cast<SourcePort>(row.integer(column, 0, UINT16_MAX));
    };
    if (row.has("reply_sport") && !row.has("sport"))
      row.fail("sport", "a reply_sport needs a sport; give both, or neither");
    pings.push_back({.src = row.parse("src", endpoint),
                     .dst = row.parse("dst", endpoint),
                     .sport = port("sport"),
                     .reply_sport = port(row.has("reply_sport") ? "reply_sport" : "sport"),
                     .line = row.line()});
  });
  return pings;
}

}  // namespace fabricscope
