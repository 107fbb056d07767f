#include "topologies/sg2262/dies.h"

#include <fmt/core.h>

#include <algorithm>

namespace fabricscope::sg2262 {
namespace {

constexpr float crossing_share = 0.5;

/// What the busiest chip needs in each direction to send and receive on all its ports.
double ample_d2d_gbps(const Topology& topology) {
  double most_gbps = 0;
  for (const NodeId chip : topology.endpoints()) {
    double ports_gbps = 0;
    for (const ArcId arc : topology.arcs_from(chip))
      ports_gbps += topology.link(link_of(arc)).rate_gbps;
    most_gbps = std::max(most_gbps, ports_gbps);
  }
  return crossing_share * most_gbps;
}

}  // namespace

std::vector<InnerLink> die_links(const Wiring& wiring) {
  const std::optional<double> rate_gbps = wiring.settings().d2d_gbps;
  if (wiring.settings().dmap || !rate_gbps) return {};
  std::vector<InnerLink> links;
  for (const NodeId id : wiring.topology().endpoints()) {
    const Chip& chip = wiring.chip(id);
    for (const std::uint32_t to : {0U, 1U}) {
      InnerLink link{fmt::format("{}:die{}>die{}", wiring.topology().node(id).name, 1 - to, to),
                     *rate_gbps};
      for (const std::uint32_t port : port_numbers(chip.l1_ports | chip.l2_ports))
        link.loads.emplace_back(
            port / ports_per_die == to ? chip.arcs[port] : opposite(chip.arcs[port]),
            crossing_share);
      if (!link.loads.empty()) links.push_back(std::move(link));
    }
  }
  return links;
}

std::vector<std::string> die_caveats(const Wiring& wiring) {
  const Settings& settings = wiring.settings();
  if (settings.dmap) return {};
  const Topology& topology = wiring.topology();
  std::vector<std::string> sentences;
  if (!settings.d2d_gbps)
    sentences.push_back(
        fmt::format("the link between a chip's dies is taken to be ample, which under CMAP needs "
                    "up to {:g} Gb/s each way; d2d_gbps sets its rate",
                    ample_d2d_gbps(topology)));
  if (!wiring.is_flat() &&
      (settings.d2d_gbps || topology.data().family.parameters.contains("d2d_latency_ns")))
    sentences.emplace_back(
        "a chip that forwards pays for the link between its dies as if it received the frames and "
        "sent "
        "them again, which may be more than the hardware does");
  return sentences;
}

}  // namespace fabricscope::sg2262
