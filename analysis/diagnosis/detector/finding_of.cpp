#include "analysis/diagnosis/detector/finding_of.h"

#include <algorithm>
#include <cmath>

#include "model/graph/ports.h"
#include "model/graph/unseen.h"

namespace fabricscope::diagnosing {
namespace {

constexpr std::size_t cited_probe_limit = 16;
/// A link that was never seen may be a mistake of the plan, or one that routing does not use.
constexpr double unseen_confidence = 0.9;

Cable cable_of(const Topology& topology, LinkId id) {
  const Link& link = topology.link(id);
  const Node& a = topology.node(link.a);
  const Node& b = topology.node(link.b);
  Cable cable{
      link.name, link.label, {a.name, link.a_port, a.location}, {b.name, link.b_port, b.location}};
  cable.role = link.role;
  for (const LinkId other : links_sharing_ports(topology, id))
    cable.shares_ports_with.push_back(topology.link(other).name);
  return cable;
}

}  // namespace

double tidy(double value) {
  if (value <= 0) return 0;
  const double digits = 3 - std::floor(std::log10(value));
  const double scale = std::pow(10, std::abs(digits));
  return digits >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

Finding describe_verdict(const Context& context, const Verdict& verdict) {
  const Topology& topology = *context.topology;
  Finding finding{.kind = verdict.kind,
                  .confidence = tidy(std::min(verdict.confidence * verdict.certainty,
                                              context.tuning.search.highest_confidence)),
                  .evidence = verdict.evidence};
  std::vector<LinkId> links = verdict.links;
  std::ranges::sort(links);
  for (const LinkId link : links) {
    finding.links.push_back(topology.link(link).name);
    finding.cables.push_back(cable_of(topology, link));
  }
  if (links.size() == 1 && !topology.link(links[0]).bundle.empty())
    finding.evidence.emplace_back("it may stand for several cables that traces cannot tell apart");
  if (std::ranges::any_of(links, [&](LinkId link) { return is_unseen(topology.link(link)); })) {
    finding.evidence.emplace_back("it is in the cabling plan, and no trace has ever shown it");
    finding.confidence = std::min(finding.confidence, unseen_confidence);
  }
  if (verdict.node) {
    finding.node = topology.node(*verdict.node).name;
    finding.location = topology.node(*verdict.node).location;
  }
  for (const NodeId node : verdict.other_nodes)
    finding.other_nodes.push_back(topology.node(node).name);
  if (verdict.direction_from) finding.direction_from = topology.node(*verdict.direction_from).name;
  if (verdict.loss_rate) finding.loss_rate = tidy(*verdict.loss_rate);
  if (verdict.extra_delay_ns) finding.extra_delay_ns = tidy(*verdict.extra_delay_ns);
  std::copy_n(verdict.probes.begin(), std::min(verdict.probes.size(), cited_probe_limit),
              std::back_inserter(finding.probes));
  return finding;
}

}  // namespace fabricscope::diagnosing
