#include "analysis/rewiring/scout.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/discovery/discover.h"
#include "analysis/rewiring/changes.h"
#include "analysis/rewiring/merge.h"
#include "model/basics/disjoint_sets.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope::rewiring {
namespace {

constexpr std::size_t misfit_limit = 4096;
constexpr std::uint32_t longest_pause_rounds = 256;
/// A misfit is told of for this long after it was last seen.
constexpr std::uint32_t noted_rounds = 16;
/// A suspect's flows, of which some will take a link that is new at its leaf.
constexpr int traces_per_suspect = 4;
/// A smaller fabric is discovered whole.
constexpr std::size_t whole_fabric_count = 48;
/// Traces tie a switch's addresses together only where flows from several sides cross it.
constexpr int mates_per_switch = 3;
constexpr int witness_count = 8;

}  // namespace

Scout::Scout(std::shared_ptr<const Topology> topology, std::uint64_t seed)
    : wiring_(topology), random_(seed) {
  learn(std::move(topology));
}

void Scout::learn(std::shared_ptr<const Topology> topology) {
  wiring_ = KnownWiring(std::move(topology));
  const Topology& known = wiring_.topology();
  DisjointSets sets(known.node_count());
  for (const Link& link : known.data().links) sets.join(link.a, link.b);
  parts_.clear();
  part_of_.assign(known.node_count(), 0);
  for (const NodeId node : known.endpoints())
    parts_[part_of_[node] = sets.find(node)].push_back(node);
  std::erase_if(misfits_, [&](const auto& entry) {
    const Misfit& misfit = entry.second;
    return !known.find_node(misfit.src) ||
           wiring_.misfit(misfit.src, misfit.trace, is_sprayed_) != entry.first;
  });
}

EndpointView::Tap Scout::tap() {
  return [this](const std::string& src, const std::string& dst, const Trace& trace) {
    const std::optional<std::string> step = wiring_.misfit(src, trace, is_sprayed_);
    if (!step || (misfits_.size() == misfit_limit && !misfits_.contains(*step))) return;
    Misfit& misfit = misfits_[*step];
    misfit = {src, dst, trace, round_, misfit.due_round, misfit.pause_rounds};
  };
}

std::optional<NodeId> Scout::partner_for(NodeId src) {
  const std::vector<NodeId>& part = parts_.at(part_of_[src]);
  const std::span<const NodeId> others = part.size() > 1 ? part : wiring_.topology().endpoints();
  const NodeId dst = others[random_.below(others.size())];
  if (dst != src) return dst;
  return others.size() < 2 ? std::nullopt : std::optional(others[others[0] == src ? 1 : 0]);
}

void Scout::look(ProbeBackend& backend, const std::set<NodeId>& sources,
                 std::size_t further_count) {
  const Topology& known = wiring_.topology();
  const std::span<const NodeId> all = known.endpoints();
  std::vector<NodeId> chosen;
  for (const NodeId node : all)
    if (sources.contains(node) || (further_count > 0 && known.arcs_from(node).empty()))
      chosen.insert(chosen.end(), traces_per_suspect, node);
  for (std::size_t count = 0; count < std::min(further_count, all.size()); ++count)
    chosen.push_back(all[next_source_++ % all.size()]);
  if (chosen.empty() || !backend.capabilities().can_trace) return;

  const std::vector<EndpointInfo> endpoints = backend.endpoints();
  std::map<NodeId, std::uint32_t> places;
  for (std::uint32_t place = 0; place < endpoints.size(); ++place)
    if (const auto node = known.find_node(endpoints[place].name)) places[*node] = place;
  std::vector<TraceRequest> requests;
  for (const NodeId src : chosen) {
    const std::optional<NodeId> dst = partner_for(src);
    if (!dst || !places.contains(src) || !places.contains(*dst)) continue;
    for (const Interface& interface : endpoints[places[src]].interfaces)
      requests.push_back({{places[src], interface.plane},
                          {places[*dst], interface.plane},
                          any_port(interface, random_)});
  }
  EndpointView(backend, endpoints, tap()).trace(requests);
}

std::set<std::string> Scout::endpoints_near(std::span<const Misfit* const> misfits) {
  const Topology& known = wiring_.topology();
  const std::span<const NodeId> all = known.endpoints();
  std::set<std::string> names;
  std::set<NodeId> switches;
  const auto add = [&](NodeId endpoint) {
    names.insert(known.node(endpoint).name);
    for (const ArcId arc : known.arcs_from(endpoint)) switches.insert(known.head(arc));
  };
  if (all.size() <= whole_fabric_count) std::ranges::for_each(all, add);
  for (const Misfit* misfit : misfits) {
    for (const std::string& name : {misfit->src, misfit->dst})
      if (const auto node = known.find_node(name)) add(*node);
    for (const std::optional<Address>& hop : misfit->trace.hops)
      for (const NodeId owner : wiring_.owners_of(hop.value_or(""))) switches.insert(owner);
  }
  for (int count = 0; count < witness_count; ++count) {
    const Misfit& misfit = *misfits[random_.below(misfits.size())];
    const auto end = known.find_node(count % 2 == 0 ? misfit.src : misfit.dst);
    if (const auto witness = end ? partner_for(*end) : std::nullopt) add(*witness);
  }
  for (const NodeId node : switches) {
    std::vector<NodeId> mates;
    for (const ArcId arc : known.arcs_from(node))
      if (known.is_endpoint(known.head(arc))) mates.push_back(known.head(arc));
    random_.shuffle(mates);
    mates.resize(std::min<std::size_t>(mates.size(), mates_per_switch));
    for (const NodeId mate : mates) names.insert(known.node(mate).name);
  }
  return names;
}

/// Nothing where the result would not account for traces that the known wiring does.
std::optional<Topology> Scout::discover_among(ProbeBackend& backend,
                                              const std::set<std::string>& names) {
  std::vector<EndpointInfo> endpoints = backend.endpoints();
  std::erase_if(endpoints, [&](const EndpointInfo& one) { return !names.contains(one.name); });
  std::vector<std::pair<std::string, Trace>> fitting;
  EndpointView view(backend, std::move(endpoints),
                    [&](const std::string& src, const std::string&, const Trace& trace) {
                      if (!wiring_.misfit(src, trace, is_sprayed_))
                        fitting.emplace_back(src, trace);
                    });
  try {
    const auto merged = std::make_shared<const Topology>(
        merge_wiring(wiring_, discover(view, {.seed = random_.next()}).topology));
    const KnownWiring after(merged);
    if (std::ranges::none_of(fitting, [&](const auto& seen) {
          return after.misfit(seen.first, seen.second, is_sprayed_).has_value();
        }))
      return *merged;
  } catch (const RunError& error) {
    log_debug(error.what());
  }
  return std::nullopt;
}

std::optional<Topology> Scout::rediscover(ProbeBackend& backend, std::uint32_t round) {
  std::vector<const Misfit*> due;
  for (auto& [step, misfit] : misfits_) {
    if (misfit.seen_round != round_ || misfit.due_round > round) continue;
    misfit.due_round = round + misfit.pause_rounds;
    misfit.pause_rounds = std::min(2 * misfit.pause_rounds + 1, longest_pause_rounds);
    due.push_back(&misfit);
  }
  round_ = round + 1;
  std::erase_if(misfits_, [&](const auto& entry) {
    return entry.second.seen_round + longest_pause_rounds < round && entry.second.due_round < round;
  });
  if (due.empty()) return std::nullopt;
  const std::set<std::string> names = endpoints_near(due);
  log_info(fmt::format("traces do not fit the known wiring; discovering {} anew",
                       count_of(names.size(), "NIC")));
  std::optional<Topology> first = discover_among(backend, names);
  if (!first || wiring_changes(wiring_.topology(), *first).empty()) return std::nullopt;
  // A cable that was moved during a discovery shows in both places.
  const std::optional<Topology> second = discover_among(backend, names);
  return second && wiring_changes(*first, *second).empty() ? std::move(first) : std::nullopt;
}

std::optional<Note> Scout::note() const {
  std::vector<std::string> steps;
  std::set<std::string> sources;
  for (const auto& [step, misfit] : misfits_)
    if (misfit.seen_round + noted_rounds > round_) {
      steps.push_back(step);
      sources.insert(misfit.src);
    }
  if (steps.empty()) return std::nullopt;
  return Note{"unknown_wiring",
              fmt::format("traces take steps that no known link accounts for ({}). Such a link is "
                          "not watched, and its faults may be charged to a neighbour",
                          some_of(steps)),
              {},
              {sources.begin(), sources.end()}};
}

}  // namespace fabricscope::rewiring
