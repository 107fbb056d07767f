#include "analysis/planning/binder.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/planning/legs.h"
#include "analysis/planning/path_trade.h"
#include "analysis/planning/refill.h"
#include "model/basics/error.h"
#include "model/basics/progress.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace planning {
namespace {

constexpr std::size_t max_spare_port_count = 8;
constexpr std::uint32_t attempts_per_follow_up = 16;

/// For each node, its place in the backend's list of endpoints.
std::vector<std::optional<std::uint32_t>> match_endpoints(const Topology& topology,
                                                          std::span<const EndpointInfo> endpoints) {
  std::vector<std::optional<std::uint32_t>> indices(topology.node_count());
  bool has_match = false;
  for (std::uint32_t index = 0; index < endpoints.size(); ++index) {
    const auto node = topology.find_node(endpoints[index].name);
    if (!node || !topology.is_endpoint(*node)) continue;
    indices[*node] = index;
    has_match = true;
  }
  if (!has_match && !endpoints.empty() && !topology.endpoints().empty()) {
    throw InputError(fmt::format(
        "the fabric names its endpoints like {}, but the backend like {}; use the fabric that "
        "`discover` writes for this cluster",
        quote(topology.node(topology.endpoints().front()).name), quote(endpoints.front().name)));
  }
  return indices;
}

/// The bound ways of the pinned probes among these, a request before its reply.
std::vector<Claim> claims_of(std::span<const PlannedProbe> probes) {
  std::vector<Claim> claims;
  for (const PlannedProbe& probe : probes) {
    if (probe.footprint != Footprint::pinned) continue;
    if (probe.sport) claims.push_back({&probe.path, *probe.sport});
    if (probe.reply_sport) claims.push_back({&probe.reply_path, *probe.reply_sport});
  }
  return claims;
}

/// Everything that holds for one outage only.
struct Epoch {
  Epoch(const Fabric& fabric, Outage full_outage, ProbeBackend& backend,
        std::vector<EndpointInfo> endpoints, std::vector<std::optional<std::uint32_t>> indices,
        std::uint64_t seed)
      : outage(std::move(full_outage)),
        space(fabric, outage),
        ports(space, backend, std::move(endpoints), std::move(indices)),
        no_probes(space, {}, 0),
        legs(space, no_probes, seed) {}

  Outage outage;
  ProbeSpace space;
  PortMap ports;
  Draft no_probes;
  Legs legs;
};

}  // namespace
}  // namespace planning

class Binder::State {
 public:
  State(Fabric fabric, ProbeBackend& backend, PlanOptions options)
      : fabric_(std::move(fabric)),
        backend_(backend),
        options_(std::move(options)),
        random_(options_.seed) {}

  planning::Epoch& epoch() {
    if (!epoch_) start_epoch({});
    return *epoch_;
  }
  Random& random() { return random_; }
  std::uint64_t trace_count() const {
    return earlier_trace_count_ + (epoch_ ? epoch_->ports.trace_count() : 0);
  }

  Binding bind_plan(const Plan& plan, PlannedPaths paths) {
    const Progress progress(fmt::format("binding {}", count_of(plan.probes.size(), "probe")));
    std::vector<bool> is_in_plan(fabric_.topology->node_count());
    for (const PlannedProbe& probe : plan.probes)
      is_in_plan[probe.src] = is_in_plan[probe.dst] = true;
    for (const NodeId node : fabric_.topology->endpoints())
      if (!is_in_plan[node]) options_.outage.absent_endpoints.push_back(node);
    start_epoch({});
    rank_limit_ = planning::total_rank(epoch().space, plan.probes, options_);
    std::vector<PlannedProbe> probes = plan.probes;
    for (PlannedProbe& probe : probes) epoch().space.label(probe);
    return settle(probes, plan.probes.empty() ? 0 : plan.probes.back().id + 1, paths);
  }

  Binding replan(std::span<const PlannedProbe> standing, const Outage& outage, ProbeId next_id) {
    start_epoch(outage);
    return settle(standing, next_id, PlannedPaths::running);
  }

  /// Where replies cannot be steered, only the request of a probe with several ways back is known.
  bool is_reply_astray(const PlannedProbe& probe) {
    return !backend_.capabilities().can_steer_replies && epoch().ports.can_pin(probe.path) &&
           epoch().space.odds(probe.reply_path) > 1;
  }

  void label(PlannedProbe& probe) {
    if (is_reply_astray(probe)) {
      probe.reply_path.clear();
      probe.reply_sport.reset();
    }
    const planning::PortMap& ports = epoch().ports;
    const bool can_pin = ports.can_pin(probe.path) && ports.can_pin(probe.reply_path);
    probe.footprint = epoch().space.footprint_of(probe.path, probe.reply_path,
                                                 can_pin ? Footprint::pinned : Footprint::hashed);
  }

 private:
  /// Makes hashed probes of those that lack ports because their paths cannot be pinned.
  void hash_unbound(std::span<PlannedProbe> probes) {
    planning::PortMap& ports = epoch().ports;
    for (PlannedProbe& probe : probes) {
      if (planning::is_bound(probe) ||
          (ports.can_pin(probe.path) && ports.can_pin(probe.reply_path)))
        continue;
      probe.footprint = epoch().space.footprint_of(probe.path, probe.reply_path, Footprint::hashed);
      planning::bind_ways(ports, {&probe, 1}, {});
    }
  }

  /// Sends each way of such a probe as a request of its own.
  void split_astray_replies(Binding& binding) {
    std::vector<PlannedProbe> halves;
    for (PlannedProbe& probe : binding.probes) {
      if (probe.footprint != Footprint::pinned || !is_reply_astray(probe)) continue;
      halves.push_back({.id = binding.next_id++,
                        .src = probe.dst,
                        .dst = probe.src,
                        .path = std::exchange(probe.reply_path, {}),
                        .sport = std::exchange(probe.reply_sport, std::nullopt)});
    }
    std::ranges::move(halves, std::back_inserter(binding.probes));
  }

  void start_epoch(Outage outage) {
    const Topology& topology = *fabric_.topology;
    std::vector<EndpointInfo> endpoints = backend_.endpoints();
    auto indices = planning::match_endpoints(topology, endpoints);
    for (const NodeId node : topology.endpoints())
      if (!indices[node]) outage.absent_endpoints.push_back(node);
    for (const NodeId node : options_.outage.absent_endpoints)
      outage.absent_endpoints.push_back(node);
    for (const LinkId link : options_.outage.down_links) outage.down_links.push_back(link);
    earlier_trace_count_ = trace_count();
    epoch_.reset();
    epoch_ =
        std::make_unique<planning::Epoch>(fabric_, std::move(outage), backend_,
                                          std::move(endpoints), std::move(indices), random_.next());
  }

  /// Clears the ports that cannot be relied on. A trace that leaves the path open is no reason to
  /// doubt a port that this run has bound, or one that cannot be traced at all.
  void clear_doubtful_ports(std::span<PlannedProbe> probes, bool is_running) {
    const Capabilities capabilities = backend_.capabilities();
    const auto checks = epoch().ports.verify(planning::claims_of(probes));
    auto check = checks.begin();
    const auto judge = [&](const Path& path, std::optional<SourcePort>& port) {
      if (!port) return;
      const double odds = epoch().space.odds(path);
      const bool trusts = capabilities.can_trace ? is_running && epoch().ports.can_pin(path)
                                                 : capabilities.can_steer;
      const bool stands = check->path || odds == 1 || (trusts && odds > 0);
      if (check->is_refuted || !stands) port.reset();
      ++check;
    };
    for (PlannedProbe& probe : probes) {
      if (probe.footprint != Footprint::pinned) continue;
      judge(probe.path, probe.sport);
      judge(probe.reply_path, probe.reply_sport);
    }
  }

  /// A probe that is left over stays unbound, since another may have taken its task.
  void trade_and_bind(std::span<PlannedProbe> probes, planning::SearchEffort effort) {
    const std::vector<bool> is_left_over =
        planning::trade_paths(epoch().space, epoch().ports, probes, options_.seed);
    std::vector<PlannedProbe> rest;
    for (std::size_t at = 0; at < probes.size(); ++at)
      if (!is_left_over[at]) rest.push_back(std::move(probes[at]));
    planning::bind_ways(epoch().ports, rest, effort);
    auto bound = rest.begin();
    for (std::size_t at = 0; at < probes.size(); ++at)
      if (!is_left_over[at]) probes[at] = std::move(*bound++);
  }

  Binding settle(std::span<const PlannedProbe> given, ProbeId next_id, PlannedPaths paths) {
    const bool is_running = paths == PlannedPaths::running;
    const planning::ProbeSpace& space = epoch().space;
    const planning::SearchEffort effort{.settles_for_any_mirror = true, .may_wait = !is_running};
    std::vector<PlannedProbe> tried;
    for (const PlannedProbe& probe : given)
      if (space.spares(probe)) tried.push_back(probe);
    clear_doubtful_ports(tried, is_running);
    if (paths == PlannedPaths::traded)
      trade_and_bind(tried, effort);
    else
      planning::bind_ways(epoch().ports, tried, effort);
    const bool can_pin = epoch().ports.can_pin({});
    if (!can_pin) hash_unbound(tried);
    const bool has_hashed =
        !can_pin && std::ranges::count(tried, Footprint::hashed, &PlannedProbe::footprint) > 0;

    Binding binding{.next_id = next_id};
    std::vector<PlannedProbe> rebound;
    std::vector<PlannedProbe> failed;
    auto after = tried.begin();
    for (const PlannedProbe& before : given) {
      PlannedProbe* const probe = space.spares(before) ? &*after++ : nullptr;
      const bool is_bound = probe != nullptr && planning::is_bound(*probe);
      if (is_bound && (!is_running || (probe->sport == before.sport &&
                                       probe->reply_sport == before.reply_sport))) {
        binding.probes.push_back(std::move(*probe));
        continue;
      }
      binding.dropped.push_back(before);
      if (probe != nullptr) (is_bound ? rebound : failed).push_back(std::move(*probe));
    }
    for (PlannedProbe& probe : rebound) {
      probe.id = binding.next_id++;
      binding.probes.push_back(std::move(probe));
    }
    if (!has_hashed && (is_running || !binding.dropped.empty()))
      refill(binding, failed, !is_running);
    // Other endpoints have taken over what they could. These see the rest.
    hash_unbound(failed);
    for (PlannedProbe& probe : failed) {
      if (!planning::is_bound(probe)) continue;
      probe.id = binding.next_id++;
      binding.probes.push_back(std::move(probe));
    }
    split_astray_replies(binding);
    return binding;
  }

  void refill(Binding& binding, std::span<const PlannedProbe> failed, bool may_wait) {
    planning::Refill refill(epoch().space, epoch().ports, options_, binding.probes, binding.next_id,
                            rank_limit_);
    refill.substitute_mirrors(failed);
    std::optional<planning::ProbeSpace> without_mute;
    if (const std::set<NodeId>& mute = epoch().ports.mute_endpoints(); !mute.empty()) {
      Outage outage = epoch().outage;
      outage.absent_endpoints.insert(outage.absent_endpoints.end(), mute.begin(), mute.end());
      without_mute.emplace(fabric_, outage);
    }
    refill.plan_anew(without_mute ? *without_mute : epoch().space, {.may_wait = may_wait});
  }

  Fabric fabric_;
  ProbeBackend& backend_;
  PlanOptions options_;
  Random random_;
  std::unique_ptr<planning::Epoch> epoch_;
  std::uint32_t rank_limit_ = UINT32_MAX;
  std::uint64_t earlier_trace_count_ = 0;
};

Binder::Binder(Fabric fabric, ProbeBackend& backend, PlanOptions options)
    : state_(std::make_unique<State>(std::move(fabric), backend, std::move(options))) {}

Binder::~Binder() = default;

Binding Binder::bind_plan(const Plan& plan, PlannedPaths paths) {
  return state_->bind_plan(plan, paths);
}

Binding Binder::replan(std::span<const PlannedProbe> standing, const Outage& outage,
                       ProbeId next_id) {
  return state_->replan(standing, outage, next_id);
}

void Binder::bind(std::span<PlannedProbe> probes) {
  for (PlannedProbe& probe : probes) probe.sport = probe.reply_sport = std::nullopt;
  state_->epoch().ports.release_all();
  planning::bind_ways(state_->epoch().ports, probes, {});
}

std::vector<TracedProbe> Binder::retrace(std::span<const PlannedProbe> probes) {
  std::vector<planning::ClaimCheck> checks =
      state_->epoch().ports.verify(planning::claims_of(probes));
  auto next = checks.begin();
  std::vector<TracedProbe> traced;
  traced.reserve(probes.size());
  for (const PlannedProbe& probe : probes) {
    if (probe.footprint != Footprint::pinned) {
      traced.emplace_back();
      continue;
    }
    planning::ClaimCheck out = probe.sport ? std::move(*next++) : planning::ClaimCheck{};
    planning::ClaimCheck back = probe.reply_sport ? std::move(*next++) : planning::ClaimCheck{};
    traced.push_back({.path = std::move(out.path),
                      .reply_path = std::move(back.path),
                      .is_stale = out.is_refuted || back.is_refuted,
                      .reached_count = out.reached_count,
                      .reply_reached_count = back.reached_count});
  }
  return traced;
}

std::vector<SourcePort> Binder::spare_ports(const Path& path) const {
  if (path.empty()) return {};
  return state_->epoch().ports.known_ports(path, planning::max_spare_port_count);
}

std::vector<SourcePort> Binder::any_ports(const Path& path, std::size_t limit) const {
  return state_->epoch().ports.any_ports(path, limit);
}

bool Binder::is_mute(NodeId endpoint) const {
  return state_->epoch().ports.mute_endpoints().contains(endpoint);
}

void Binder::label(PlannedProbe& probe) const { state_->label(probe); }

std::vector<PlannedProbe> Binder::probes_across(ArcId arc, std::uint32_t count) {
  planning::Epoch& epoch = state_->epoch();
  const Topology& topology = epoch.space.topology();
  const ArcId wanted = epoch.space.stand_in(arc);
  std::vector<PlannedProbe> probes;
  std::set<Path> seen;
  for (std::uint32_t attempt = 0;
       attempt < count * planning::attempts_per_follow_up && probes.size() < count; ++attempt) {
    // Legs vary only the far side of an arc, so the two sides take turns at being it.
    Path path = attempt % 2 == 0 ? epoch.legs.across(wanted, attempt / 2)
                                 : mirrored(epoch.legs.across(opposite(wanted), attempt / 2));
    if (!seen.insert(path).second) continue;
    auto trip = epoch.space.round_trip(std::move(path), state_->random());
    if (!trip) continue;
    probes.push_back({.src = topology.tail(trip->request.front()),
                      .dst = topology.head(trip->request.back()),
                      .path = std::move(trip->request),
                      .reply_path = std::move(trip->reply),
                      .role = ProbeRole::follow_up});
    label(probes.back());
  }
  return probes;
}

Probe Binder::probe_for(const PlannedProbe& probe, std::uint32_t packet_count) const {
  FABRICSCOPE_CHECK(planning::is_bound(probe));
  const planning::Epoch& epoch = state_->epoch();
  const PlaneId plane = epoch.space.topology().plane(probe.path.front());
  return {.src = epoch.ports.interface_ref(probe.src, plane),
          .dst = epoch.ports.interface_ref(probe.dst, plane),
          .sport = probe.sport.value_or(first_source_port),
          .reply_sport = probe.reply_sport.value_or(first_source_port),
          .packet_count = packet_count,
          .one_way = probe.reply_path.empty()};
}

std::uint64_t Binder::trace_count() const { return state_->trace_count(); }

}  // namespace fabricscope
