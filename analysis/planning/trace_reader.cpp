#include "analysis/planning/trace_reader.h"

#include <algorithm>
#include <bit>

#include "model/basics/sort_unique.h"

namespace fabricscope::planning {
namespace {

constexpr std::uint32_t max_search_step_count = 20'000;

std::uint64_t digest_of(const Address& address) { return std::hash<Address>()(address); }

bool holds(const std::vector<std::uint64_t>& digests, std::uint64_t digest) {
  return std::find(digests.begin(), digests.end(), digest) != digests.end();
}

}  // namespace

Pair pair_of(const Topology& topology, const Path& path) {
  return {topology.tail(path.front()), topology.head(path.back()), topology.plane(path.front())};
}

TraceReader::TraceReader(const ProbeSpace& space, std::span<const EndpointInfo* const> endpoints)
    : space_(space),
      arc_addresses_(space.topology().arc_count()),
      node_addresses_(space.topology().node_count()) {
  const Topology& topology = space.topology();
  std::size_t address_count = topology.arc_count();
  for (NodeId node = 0; node < topology.node_count(); ++node) {
    std::vector<Digest>& own = node_addresses_[node];
    for (const Address& address : topology.node(node).addresses) own.push_back(digest_of(address));
    if (endpoints[node] != nullptr)
      for (const Interface& interface : endpoints[node]->interfaces)
        own.push_back(digest_of(interface.address));
    address_count += own.size();
  }
  known_.resize(std::bit_ceil(address_count + address_count / 2 + 1));
  for (ArcId arc = 0; arc < topology.arc_count(); ++arc) {
    if (topology.head_address(arc).empty()) continue;
    const ArcId stand_in = space.stand_in(arc);
    const Digest digest = digest_of(topology.head_address(arc));
    arc_addresses_[stand_in].push_back(digest);
    Hop& entry = entry_of(digest);
    entry = {digest, !entry.is_of_an_arc || entry.arc == stand_in ? stand_in : no_arc, true};
  }
  for (const std::vector<Digest>& own : node_addresses_) {
    for (const Digest digest : own) {
      Hop& entry = entry_of(digest);
      entry.address = digest;
      entry.is_of_a_node = true;
    }
  }
}

auto TraceReader::entry_of(Digest address) -> Hop& {
  for (std::size_t place = address;; ++place) {
    Hop& entry = known_[place & (known_.size() - 1)];
    if (entry.address == address || (!entry.is_of_an_arc && !entry.is_of_a_node)) return entry;
  }
}

/// Most traces name each link by its own address, and need no search.
std::optional<Path> TraceReader::spelt_out_path(const Pair& pair) const {
  const Topology& topology = space_.topology();
  Path path;
  path.reserve(hops_.size() + 1);
  NodeId at = pair.src;
  for (const std::optional<Hop>& hop : hops_) {
    if (!hop || hop->arc == no_arc || topology.tail(hop->arc) != at) return std::nullopt;
    at = topology.head(path.emplace_back(hop->arc));
  }
  const auto own = topology.arcs_from(pair.dst);
  if (own.size() != 1 || topology.head(own[0]) != at || topology.plane(own[0]) != pair.plane)
    return std::nullopt;
  path.push_back(space_.stand_in(opposite(own[0])));
  for (std::size_t hop = 1; hop < path.size(); ++hop)
    for (std::size_t earlier = 0; earlier < hop; ++earlier)
      if (topology.head(path[hop]) == topology.tail(path[earlier])) return std::nullopt;
  return path;
}

std::optional<Path> TraceReader::read(const Pair& pair, const Trace& trace) {
  load(trace);
  if (std::optional<Path> path = spelt_out_path(pair)) return path;
  auto paths = fitting_paths(pair, false);
  if (paths && paths->empty()) paths = fitting_paths(pair, true);
  if (!paths || paths->size() != 1) return std::nullopt;
  return std::move(paths->front());
}

bool TraceReader::contradicts(const Trace& trace, const Path& path) {
  load(trace);
  for (std::size_t hop = 0; hop < path.size(); ++hop)
    if (!fits(space_.stand_in(path[hop]), hop)) return true;
  return hops_.size() > path.size();
}

void TraceReader::load(const Trace& trace) {
  hops_.clear();
  for (const std::optional<Address>& address : trace.hops) {
    std::optional<Hop>& hop = hops_.emplace_back();
    if (!address) continue;
    hop.emplace().address = digest_of(*address);
    __builtin_prefetch(&known_[hop->address & (known_.size() - 1)]);
  }
  for (std::optional<Hop>& hop : hops_) {
    if (!hop) continue;
    const Digest digest = hop->address;
    hop.emplace(entry_of(digest)).address = digest;
  }
}

bool TraceReader::fits(ArcId arc, std::size_t hop) const {
  if (hop >= hops_.size() || !hops_[hop]) return true;
  const Hop& answer = *hops_[hop];
  if (answer.arc == arc) return true;
  const std::vector<Digest>& of_arc = arc_addresses_[arc];
  // A link's own address tells it from a parallel one, even if the node lists both as its own.
  if (answer.is_of_an_arc && !of_arc.empty()) return holds(of_arc, answer.address);
  const std::vector<Digest>& of_node = node_addresses_[space_.topology().head(arc)];
  if (answer.is_of_an_arc || answer.is_of_a_node) return holds(of_node, answer.address);
  return of_arc.empty() && of_node.empty();
}

void TraceReader::find_ways(const Pair& pair, const Path& path, bool off_route) {
  const Topology& topology = space_.topology();
  const NodeId at = path.empty() ? pair.src : topology.head(path.back());
  if (!off_route) {
    space_.ways(path.empty() ? at : space_.place_after(path.back()), pair.dst, pair.plane, ways_);
  } else {
    ways_.clear();
    for (const ArcId arc : topology.arcs_from(at)) {
      const NodeId next = topology.head(arc);
      const bool can_go_on =
          path.size() < hops_.size() && topology.forwards(next) && next != pair.src &&
          std::none_of(path.begin(), path.end(), [&](ArcId a) { return topology.head(a) == next; });
      if (topology.plane(arc) == pair.plane && (next == pair.dst || can_go_on))
        ways_.push_back(space_.stand_in(arc));
    }
  }
  std::erase_if(ways_, [&](ArcId arc) { return !fits(arc, path.size()); });
  sort_unique(ways_);
}

std::optional<std::vector<Path>> TraceReader::fitting_paths(const Pair& pair, bool off_route) {
  std::vector<Path> paths;
  Path path;
  std::vector<std::pair<ArcId, std::size_t>> untried;
  for (std::uint32_t step = 0; step < max_search_step_count; ++step) {
    if (path.empty() || space_.topology().head(path.back()) != pair.dst) {
      find_ways(pair, path, off_route);
      for (const ArcId arc : ways_) untried.emplace_back(arc, path.size());
    } else if (path.size() >= hops_.size()) {
      paths.push_back(path);
    }
    if (untried.empty() || paths.size() == 2) return paths;
    path.resize(untried.back().second);
    path.push_back(untried.back().first);
    untried.pop_back();
  }
  return std::nullopt;
}

}  // namespace fabricscope::planning
