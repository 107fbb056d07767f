#include "analysis/discovery/discover.h"

#include <fmt/core.h>

#include <map>

#include "analysis/discovery/aliases.h"
#include "analysis/discovery/assembly.h"
#include "analysis/discovery/explorer.h"
#include "analysis/discovery/halves.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// Random loss of a few answers in a hundred leaves fewer gaps than this after the repeats.
constexpr double notable_gap_share = 0.002;

/// What all planes together left open.
struct DiscoveryDoubts {
  bool is_cut_short = false;
  bool may_lack_local_links = false;
  bool has_false_parallels = false;
  std::uint64_t unproven_count = 0;
  std::uint64_t guess_count = 0;
  std::uint64_t dropped_count = 0;
  std::uint64_t loop_count = 0;
  std::uint64_t unjoined_count = 0;
};

std::map<PlaneId, std::vector<discovery::SurveyedInterface>> interfaces_by_plane(
    std::span<const EndpointInfo> endpoints) {
  std::map<PlaneId, std::vector<discovery::SurveyedInterface>> planes;
  for (std::uint32_t index = 0; index < endpoints.size(); ++index)
    for (const Interface& interface : endpoints[index].interfaces)
      planes[interface.plane].push_back({index, interface, endpoints[index].server});
  return planes;
}

std::vector<std::string> unplaced_endpoints(const Topology& topology,
                                            std::span<const EndpointInfo> endpoints) {
  std::vector<std::string> names;
  for (NodeId id = 0; id < endpoints.size(); ++id)
    if (topology.planes_of(id).size() < std::max<std::size_t>(1, endpoints[id].interfaces.size()))
      names.push_back(endpoints[id].name);
  return names;
}

void add_warnings(const DiscoveryDoubts& doubts, const discovery::PacedTracer& tracer,
                  std::span<const std::string> unplaced, Discovery& result) {
  const auto doubt = [&](bool applies, std::string text) {
    if (applies) result.warnings.push_back(std::move(text));
  };
  doubt(doubts.is_cut_short,
        fmt::format("tracing stopped after {}, before the confidence rule was met: links may be "
                    "missing; allow more traces",
                    count_of(tracer.trace_count(), "trace")));
  doubt(!unplaced.empty(),
        fmt::format("no link was found for {} ({}): check that each is up and can reach another "
                    "endpoint, that its switch answers traces, and that no strict rp_filter drops "
                    "its packets",
                    count_of(unplaced.size(), "endpoint"), some_of(unplaced)));
  doubt(tracer.gap_share() > notable_gap_share,
        fmt::format("{} of the traces kept a silent hop, and a switch that never answers is left "
                    "out with its links; let switches send ICMP time-exceeded, at a higher rate",
                    format_percent(tracer.gap_share())));
  doubt(!doubts.is_cut_short && doubts.unproven_count > 0,
        fmt::format("too few flows reached {} to rule out further ones; more source ports or "
                    "endpoints would help",
                    count_of(doubts.unproven_count, "set of next hops", "sets of next hops")));
  doubt(doubts.may_lack_local_links,
        "some links carry the traffic of few endpoints, and there are too many pairs to trace "
        "them all: such links may be missing; discover the fabric in parts");
  doubt(doubts.has_false_parallels,
        "switches seem to answer from the port that their answer leaves by, so links are wrong; "
        "make them answer from the inbound port (icmp_errors_use_inbound_ifaddr) or a loopback");
  doubt(doubts.dropped_count > 0,
        fmt::format("left out {} that traces tie to no switch",
                    count_of(doubts.dropped_count, "address", "addresses")));
  doubt(doubts.guess_count > 0,
        fmt::format("guessed which addresses belong together on {}: traces cannot show that for "
                    "a switch with two neighbours",
                    count_of(doubts.guess_count, "switch", "switches")));
  doubt(doubts.unjoined_count > 0,
        fmt::format("{} may be listed twice, once in each plane: traces show only that the "
                    "switches below serve both planes",
                    count_of(doubts.unjoined_count, "switch", "switches")));
  doubt(doubts.loop_count > 0,
        fmt::format("ignored {} with an address twice, from a routing loop or an anycast gateway",
                    count_of(doubts.loop_count, "trace")));
  doubt(tracer.changed_count() > 0,
        fmt::format("{} took another path when repeated: routes changed or packets are sprayed, "
                    "and links may be wrong",
                    count_of(tracer.changed_count(), "trace")));
  result.complete = result.warnings.empty();
}

}  // namespace

Discovery discover(ProbeBackend& backend, const DiscoveryOptions& options) {
  FABRICSCOPE_CHECK(options.confidence > 0 && options.confidence < 1);
  const Capabilities capabilities = backend.capabilities();
  if (!capabilities.can_trace)
    throw RunError(
        "this backend cannot trace, so the fabric cannot be discovered; describe it in "
        "a topology file");
  const std::vector<EndpointInfo> endpoints = backend.endpoints();
  auto planes = interfaces_by_plane(endpoints);
  const double risk = (1 - options.confidence) / std::max(1.0, static_cast<double>(planes.size()));
  discovery::PacedTracer tracer(backend, endpoints.size(),
                                options.max_trace_count.value_or(UINT64_MAX));
  discovery::TraceChecker checker(backend, tracer);
  discovery::Assembly assembly(endpoints);
  DiscoveryDoubts doubts;
  for (auto& [plane, interfaces] : planes) {
    discovery::Survey survey(plane, std::move(interfaces), capabilities.destination_answers);
    const auto explored = discovery::explore(survey, checker, risk, options.seed + plane);
    discovery::NodePartition nodes =
        discovery::resolve_aliases(survey, tracer.silent_share()).nodes;
    // With too few traces a whole switch looks like a half.
    if (explored.is_finished) doubts.guess_count += discovery::join_halves(survey, nodes);
    doubts.dropped_count += assembly.add_plane(survey, nodes);
    doubts.has_false_parallels |= discovery::parallel_arcs_ignore_ports(survey, {survey, nodes});
    doubts.is_cut_short |= !explored.is_finished;
    doubts.may_lack_local_links |= explored.may_lack_local_links;
    doubts.unproven_count += explored.unproven_count;
    doubts.loop_count += survey.loop_count();
  }
  if (capabilities.destination_answers) doubts.unjoined_count = assembly.join_planes(tracer);
  Discovery result = std::move(assembly).finish();
  if (result.topology.link_count() == 0)
    throw RunError(tracer.trace_count() == 0
                       ? "no probe got from one endpoint to another, so there is nothing to "
                         "trace; discovery needs two endpoints that reach each other"
                       : "no trace showed a link; let the switches send ICMP time-exceeded, and "
                         "see that no strict rp_filter on the hosts drops it");
  result.trace_count = tracer.trace_count();
  result.warnings = {checker.spraying_text(endpoints), checker.hop_count_text(endpoints)};
  std::erase(result.warnings, "");
  add_warnings(doubts, tracer, unplaced_endpoints(result.topology, endpoints), result);
  return result;
}

}  // namespace fabricscope
