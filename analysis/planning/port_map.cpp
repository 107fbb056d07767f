#include "analysis/planning/port_map.h"

#include <algorithm>
#include <cmath>

#include "model/basics/error.h"
#include "model/basics/progress.h"
#include "model/routing/link_choice.h"

namespace fabricscope::planning {
namespace {

/// A path with odds n is given up after 12 n ports, which misses it 6 times in a million.
constexpr double port_count_per_odds = 12;
/// Above these odds, 5 sqrt(n) ports each way, which show some 25 paths in both, are much cheaper.
constexpr double max_odds_to_insist_on = 64;
constexpr double port_count_per_root_odds = 5;
/// A pair is given up after this many batches and traces in a row that showed no path.
constexpr std::uint32_t max_blind_batch_count = 4;
constexpr std::uint32_t max_blind_trace_count = 8;
constexpr std::uint32_t max_batch_count = 1024;
constexpr std::size_t min_window = 64;
constexpr std::size_t max_traces_per_call = 1 << 16;
constexpr std::size_t max_ports_per_bundled_path = 1024;
/// Linux and most switches refill their allowance of ICMP answers each second.
constexpr std::chrono::seconds answer_refill_time(1);

std::vector<const EndpointInfo*> infos_by_node(
    const std::vector<EndpointInfo>& endpoints,
    const std::vector<std::optional<std::uint32_t>>& indices) {
  std::vector<const EndpointInfo*> infos;
  infos.reserve(indices.size());
  for (const auto& index : indices) infos.push_back(index ? &endpoints[*index] : nullptr);
  return infos;
}

}  // namespace

/// The source ports of an interface, in the order in which they are tried.
class PortMap::Ports {
 public:
  explicit Ports(std::span<const SourcePort> pool) : pool_(pool) {}

  std::uint32_t size() const {
    return pool_.empty() ? source_port_count : static_cast<std::uint32_t>(pool_.size());
  }
  SourcePort operator[](std::uint32_t place) const {
    return pool_.empty() ? static_cast<SourcePort>(first_source_port + place) : pool_[place];
  }
  /// At least size() for a port that is not among them.
  std::uint32_t place_of(SourcePort port) const {
    if (pool_.empty()) return static_cast<std::uint32_t>(port - first_source_port);
    return static_cast<std::uint32_t>(std::find(pool_.begin(), pool_.end(), port) - pool_.begin());
  }

 private:
  std::span<const SourcePort> pool_;
};

PortMap::PortMap(const ProbeSpace& space, ProbeBackend& backend,
                 std::vector<EndpointInfo> endpoints,
                 std::vector<std::optional<std::uint32_t>> indices)
    : space_(space),
      backend_(backend),
      capabilities_(backend.capabilities()),
      endpoints_(std::move(endpoints)),
      indices_(std::move(indices)),
      reader_(space, infos_by_node(endpoints_, indices_)),
      is_heard_(indices_.size()),
      interfaces_(indices_.size()) {
  for (NodeId node = 0; node < indices_.size(); ++node) {
    if (const auto& index = indices_[node]) interfaces_[node] = endpoints_[*index].interfaces;
    if (!std::ranges::all_of(interfaces_[node], &Interface::can_steer))
      mute_endpoints_.insert(node);
  }
}

InterfaceRef PortMap::interface_ref(NodeId node, PlaneId plane) const {
  const std::optional<std::uint32_t>& index = indices_[node];
  FABRICSCOPE_CHECK(index.has_value());
  return {index.value_or(0), plane};
}

const Interface* PortMap::interface_of(NodeId node, PlaneId plane) const {
  for (const Interface& interface : interfaces_[node])
    if (interface.plane == plane) return &interface;
  return nullptr;
}

auto PortMap::ports_of(const Pair& pair) const -> std::optional<Ports> {
  const Interface* const source = interface_of(pair.src, pair.plane);
  if (source == nullptr || interface_of(pair.dst, pair.plane) == nullptr) return std::nullopt;
  return Ports(source->source_ports);
}

bool PortMap::can_pin(const Path& path) const {
  if (space_.has_known_ports()) return path.empty() || !known_ports(path, 1).empty();
  if (!capabilities_.can_trace || !capabilities_.can_steer) return false;
  if (path.empty()) return true;
  const Pair pair = pair_of(space_.topology(), path);
  const Interface* const source = interface_of(pair.src, pair.plane);
  return source == nullptr || source->can_steer;
}

std::uint64_t PortMap::signature_of(const Path& path) const {
  std::uint64_t signature = 0;
  for (const ArcId arc : path) signature += mix(0, link_of(space_.stand_in(arc)));
  return signature;
}

bool PortMap::crosses_bundle(const Path& path) const {
  return std::any_of(path.begin(), path.end(), [this](ArcId arc) {
    return space_.bundle_size(link_of(space_.stand_in(arc))) > 1;
  });
}

std::span<const Sighting> PortMap::sightings(const Pair& pair) const {
  const auto found = records_.find(pair);
  return found == records_.end() ? std::span<const Sighting>() : found->second.sightings;
}

std::vector<SourcePort> PortMap::known_ports(const Path& path, std::size_t limit) const {
  const Pair pair = pair_of(space_.topology(), path);
  if (const auto picked = port_that_picks(space_.fabric(), path); picked && space_.odds(path) > 1) {
    const auto ports = ports_of(pair);
    return ports && ports->place_of(*picked) < ports->size() ? std::vector{*picked}
                                                             : std::vector<SourcePort>();
  }
  const std::uint64_t signature = signature_of(path);
  std::vector<SourcePort> known;
  bool has_seen_another = false;
  for (const Sighting& sighting : sightings(pair)) {
    has_seen_another = has_seen_another || sighting.signature != signature;
    if (sighting.signature == signature && known.size() < limit) known.push_back(sighting.port);
  }
  return has_seen_another || space_.odds(path) != 1 ? known : any_ports(path, limit);
}

std::vector<SourcePort> PortMap::any_ports(const Path& path, std::size_t limit) const {
  const auto ports = path.empty() ? std::nullopt : ports_of(pair_of(space_.topology(), path));
  std::vector<SourcePort> first;
  for (std::uint32_t place = 0; ports && place < ports->size() && place < limit; ++place)
    first.push_back((*ports)[place]);
  return first;
}

void PortMap::take(const Path& path, SourcePort port) {
  if (crosses_bundle(path)) taken_.emplace(pair_of(space_.topology(), path), port);
}

std::optional<SourcePort> PortMap::take_free_port(const Path& path) {
  const bool is_bundled = crosses_bundle(path);
  for (const SourcePort port : known_ports(path, is_bundled ? max_ports_per_bundled_path : 1))
    if (!is_bundled || taken_.emplace(pair_of(space_.topology(), path), port).second) return port;
  return std::nullopt;
}

std::vector<std::optional<SourcePort>> PortMap::search(std::span<const Path* const> paths,
                                                       SearchEffort effort) {
  std::vector<std::optional<SourcePort>> found(paths.size());
  hunt_for(paths, effort, [&](std::size_t index) {
    return (found[index] = take_free_port(*paths[index])).has_value();
  });
  for (std::size_t index = 0; index < paths.size(); ++index)
    if (!found[index] && crosses_bundle(*paths[index]))
      for (const SourcePort shared : known_ports(*paths[index], 1)) found[index] = shared;
  return found;
}

void PortMap::sample(std::span<const Path* const> paths,
                     const std::function<bool(std::size_t)>& is_served) {
  hunt_for(paths, {.may_wait = true, .takes_what_comes = true}, is_served);
}

void PortMap::hunt_for(std::span<const Path* const> paths, SearchEffort effort,
                       const std::function<bool(std::size_t)>& is_served) {
  std::vector<Hunt> hunts = start_hunts(paths, is_served);
  // A window of hunts in plan order would put all its traces on a few switches.
  Random(hunts.size()).shuffle(hunts);
  std::size_t window = SIZE_MAX;
  const std::size_t hunt_count = hunts.size();
  Progress progress("finding ports", "pair", hunt_count);
  for (std::uint32_t batch = 0; batch < max_batch_count && !hunts.empty(); ++batch) {
    window = advance(hunts, effort, window);
    for (Hunt& hunt : hunts) std::erase_if(hunt.wanted, is_served);
    std::erase_if(hunts, [](const Hunt& hunt) { return hunt.wanted.empty(); });
    progress.set(hunt_count - hunts.size());
  }
}

auto PortMap::start_hunts(std::span<const Path* const> paths,
                          const std::function<bool(std::size_t)>& is_served) -> std::vector<Hunt> {
  std::vector<Hunt> hunts;
  std::unordered_map<Pair, std::size_t, PairHash> hunt_indices;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (is_served(index) || !capabilities_.can_trace || !can_pin(*paths[index])) continue;
    const Pair pair = pair_of(space_.topology(), *paths[index]);
    const double odds = space_.odds(*paths[index]);
    if (odds == 0 || !ports_of(pair)) continue;
    const auto [entry, is_new] = hunt_indices.try_emplace(pair, hunts.size());
    if (is_new) hunts.push_back({.pair = pair, .record = &records_[pair]});
    Hunt& hunt = hunts[entry->second];
    hunt.wanted.push_back(index);
    hunt.odds = std::max(hunt.odds, odds);
  }
  return hunts;
}

/// Small batches waste few traces after a hit; growing ones keep the unlucky from taking long.
std::uint32_t PortMap::batch_size(const Hunt& hunt, SearchEffort effort) const {
  const auto sighted_count = static_cast<double>(hunt.record->sightings.size());
  const double unsighted_count = ports_of(hunt.pair).value().size() - sighted_count;
  const bool is_blind =
      hunt.blind_batch_count >= max_blind_batch_count &&
      hunt.blind_trace_count >= std::min<double>(max_blind_trace_count, 3 * unsighted_count);
  if (is_blind) return 0;
  const double limit =
      effort.settles_for_any_mirror && hunt.odds > max_odds_to_insist_on
          ? port_count_per_root_odds * std::sqrt(hunt.odds)
          : (port_count_per_odds + static_cast<double>(hunt.wanted.size()) - 1) * hunt.odds;
  const double wish = effort.takes_what_comes
                          ? std::max(std::sqrt(hunt.odds) / 2, sighted_count / 4)
                          : std::max(hunt.odds / 4, sighted_count / 2);
  return static_cast<std::uint32_t>(
      std::ceil(std::max(0.0, std::min({wish, limit - sighted_count, unsighted_count}))));
}

void PortMap::load_batch(Hunt& hunt, std::uint32_t size, std::vector<Shot>& shots) const {
  const Ports ports = ports_of(hunt.pair).value();
  Record& record = *hunt.record;
  for (const std::size_t end = shots.size() + size; shots.size() < end;) {
    const std::uint32_t place = record.next_place++ % ports.size();
    if (place >= record.is_sighted.size() || !record.is_sighted[place])
      shots.push_back({hunt.pair, ports[place]});
  }
}

std::size_t PortMap::advance(std::vector<Hunt>& hunts, SearchEffort effort, std::size_t window) {
  std::erase_if(hunts, [&](const Hunt& hunt) {
    if (batch_size(hunt, effort) > 0) return false;
    if (hunt.blind_trace_count > 0 && !is_heard_[hunt.pair.src])
      mute_endpoints_.insert(hunt.pair.src);
    return true;
  });
  std::vector<Shot> shots;
  std::vector<Hunt*> owners;
  auto waiting = hunts.begin();
  for (; waiting != hunts.end() && shots.size() < window; ++waiting) {
    load_batch(*waiting, batch_size(*waiting, effort), shots);
    owners.resize(shots.size(), &*waiting);
    ++waiting->blind_batch_count;
  }
  std::size_t read_count = 0;
  std::size_t unread_count = 0;
  Progress progress("tracing", "port", shots.size());
  trace(shots, [&](std::size_t index, const Trace& result) {
    progress.advance();
    Hunt& hunt = *owners[index];
    const bool is_ok = result.status == ProbeStatus::ok;
    if (auto path = is_ok ? reader_.read(hunt.pair, result) : std::nullopt) {
      remember(*hunt.record, shots[index], std::move(*path), result.hops.size());
      hunt.blind_batch_count = hunt.blind_trace_count = 0;
      ++read_count;
    } else {
      ++hunt.blind_trace_count;
      unread_count += is_ok ? 1 : 0;
    }
  });
  if (!effort.may_wait || unread_count <= read_count) return std::max(window, 2 * shots.size());
  backend_.wait_until(backend_.now() + answer_refill_time);
  if (read_count == 0) return window;
  // The switches are rationing their answers, so the silence says nothing about a pair.
  for (auto hunt = hunts.begin(); hunt != waiting; ++hunt) hunt->blind_batch_count = 0;
  return std::max(min_window, 2 * read_count);
}

std::vector<ClaimCheck> PortMap::verify(std::span<const Claim> claims) {
  std::vector<ClaimCheck> checks(claims.size());
  std::vector<Shot> shots;
  std::vector<std::size_t> owners;
  for (std::size_t index = 0; index < claims.size(); ++index) {
    const Shot shot{pair_of(space_.topology(), *claims[index].path), claims[index].port};
    const auto ports = ports_of(shot.pair);
    if (!ports || ports->place_of(shot.port) >= ports->size()) {
      checks[index].is_refuted = true;
    } else if (space_.has_known_ports() && space_.odds(*claims[index].path) > 1) {
      checks[index].is_refuted = port_that_picks(space_.fabric(), *claims[index].path) != shot.port;
    } else if (capabilities_.can_trace &&
               (can_pin(*claims[index].path) || space_.odds(*claims[index].path) == 1)) {
      shots.push_back(shot);
      owners.push_back(index);
    }
  }
  trace(shots, [&](std::size_t index, const Trace& result) {
    ClaimCheck& check = checks[owners[index]];
    check.is_refuted = result.status == ProbeStatus::unsupported;
    if (result.status != ProbeStatus::ok) return;
    const Path& claimed = *claims[owners[index]].path;
    check.reached_count =
        static_cast<std::uint32_t>(result.is_direct ? claimed.size() : result.hops.size());
    check.is_refuted = reader_.contradicts(result, claimed);
    check.path = reader_.read(shots[index].pair, result);
    // Silent hops can make a detour that is still in use look like the usual route.
    if (check.path && !check.is_refuted) check.path = claimed;
    if (check.is_refuted) records_.erase(shots[index].pair);
  });
  for (std::size_t index = 0; index < shots.size(); ++index) {
    const ClaimCheck& check = checks[owners[index]];
    if (check.path)
      remember(records_[shots[index].pair], shots[index], *check.path, check.reached_count);
  }
  return checks;
}

template <typename Visit>
void PortMap::trace(std::span<const Shot> shots, const Visit& visit) {
  for (std::size_t first = 0; first < shots.size(); first += max_traces_per_call) {
    const auto batch = shots.subspan(first, std::min(max_traces_per_call, shots.size() - first));
    std::vector<TraceRequest> requests;
    for (const auto& [pair, port] : batch) {
      requests.push_back(
          {interface_ref(pair.src, pair.plane), interface_ref(pair.dst, pair.plane), port});
    }
    const std::vector<Trace> traces = backend_.trace(requests);
    FABRICSCOPE_CHECK(traces.size() == batch.size());
    trace_count_ += traces.size();
    for (std::size_t index = 0; index < traces.size(); ++index) {
      if (traces[index].status == ProbeStatus::source_down)
        mute_endpoints_.insert(batch[index].pair.src);
      if (!traces[index].hops.empty() || traces[index].is_direct) {
        is_heard_[batch[index].pair.src] = true;
      }
      visit(first + index, traces[index]);
    }
  }
}

void PortMap::remember(Record& record, const Shot& shot, Path path, std::size_t reached_count) {
  const std::uint32_t place = ports_of(shot.pair).value().place_of(shot.port);
  if (record.is_sighted.size() <= place) record.is_sighted.resize(place + 1);
  if (record.is_sighted[place])
    std::erase_if(record.sightings, [&](const Sighting& old) { return old.port == shot.port; });
  record.is_sighted[place] = true;
  const bool got_through = reached_count + 1 >= path.size();
  record.sightings.push_back({shot.port, signature_of(path), std::move(path), got_through});
}

}  // namespace fabricscope::planning
