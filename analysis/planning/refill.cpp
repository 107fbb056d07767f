#include "analysis/planning/refill.h"

#include <algorithm>

namespace fabricscope::planning {
namespace {

constexpr std::uint32_t max_round_count = 24;
/// Rounds that take mirrored probes only, unless one of them finds none.
constexpr std::uint32_t mirrored_round_count = 6;
constexpr std::uint32_t max_fruitless_round_count = 3;
/// Each round doubles the alternative plans that it tries to bind, up to this many.
constexpr std::uint32_t max_alternative_count = 8;
/// Of each direction, when all pairings are compared.
constexpr std::size_t max_paired_sighting_count = 64;

std::vector<RowSpace> bases_of(const ProbeSpace& space, std::span<const PlannedProbe> probes,
                               const PlanOptions& options) {
  std::vector<Row> rows;
  for (const PlannedProbe& probe : probes) rows.push_back(space.row(probe));
  return deal_rows(std::move(rows), options.redundancy, space.topology().link_count(),
                   options.seed);
}

std::uint32_t rank_sum(const std::vector<RowSpace>& bases) {
  std::uint32_t sum = 0;
  for (const RowSpace& basis : bases) sum += basis.rank();
  return sum;
}

PlannedProbe sighted_probe(const PlannedProbe& like, const Sighting& out, const Sighting& back) {
  return {.src = like.src,
          .dst = like.dst,
          .path = out.path,
          .reply_path = back.path,
          .sport = out.port,
          .reply_sport = back.port};
}

}  // namespace

bool is_bound(const PlannedProbe& probe) {
  return probe.sport && (probe.reply_sport || probe.reply_path.empty());
}

void bind_ways(PortMap& ports, std::span<PlannedProbe> probes, SearchEffort effort) {
  std::vector<const Path*> paths;
  std::vector<std::optional<SourcePort>*> targets;
  const auto want = [&](const Path& path, std::optional<SourcePort>& port) {
    if (port) {
      ports.take(path, *port);
    } else if (!path.empty()) {
      paths.push_back(&path);
      targets.push_back(&port);
    }
  };
  for (PlannedProbe& probe : probes) {
    if (probe.footprint != Footprint::pinned) {
      for (const SourcePort port : ports.any_ports(probe.path, 1)) probe.sport = port;
      for (const SourcePort port : ports.any_ports(probe.reply_path, 1)) probe.reply_sport = port;
      continue;
    }
    want(probe.path, probe.sport);
    want(probe.reply_path, probe.reply_sport);
  }
  const auto found = ports.search(paths, effort);
  for (std::size_t index = 0; index < found.size(); ++index) *targets[index] = found[index];
  for (PlannedProbe& probe : probes)
    if (!is_bound(probe)) probe.sport = probe.reply_sport = std::nullopt;
}

std::uint32_t total_rank(const ProbeSpace& space, std::span<const PlannedProbe> probes,
                         const PlanOptions& options) {
  return rank_sum(bases_of(space, probes, options));
}

Refill::Refill(const ProbeSpace& space, PortMap& ports, const PlanOptions& options,
               std::vector<PlannedProbe>& probes, ProbeId& next_id, std::uint32_t rank_limit)
    : space_(space),
      ports_(ports),
      options_(options),
      probes_(probes),
      next_id_(next_id),
      bases_(bases_of(space, probes, options)),
      rank_room_(rank_limit - std::min(rank_limit, rank_sum(bases_))),
      is_crossed_(space.topology().arc_count()),
      send_counts_(space.topology().node_count()) {
  for (const PlannedProbe& probe : probes) count(probe);
}

void Refill::substitute_mirrors(std::span<const PlannedProbe> failed) {
  for (const PlannedProbe& probe : failed) {
    if (probe.reply_path.empty() || space_.sprays()) continue;
    const auto backs = ports_.sightings(pair_of(space_.topology(), probe.reply_path));
    for (const Sighting& out : ports_.sightings(pair_of(space_.topology(), probe.path))) {
      const auto back = std::find_if(backs.begin(), backs.end(), [&](const Sighting& other) {
        return other.signature == out.signature;
      });
      if (back == backs.end() || width(out.path, back->path) == 0) continue;
      accept(sighted_probe(probe, out, *back));
      break;
    }
  }
}

void Refill::plan_anew(const ProbeSpace& allowed, SearchEffort effort) {
  std::uint32_t fruitless_count = 0;
  bool takes_any = false;
  for (std::uint32_t round = 0;
       round < max_round_count && fruitless_count < max_fruitless_round_count; ++round) {
    std::vector<PlannedProbe> proposals = propose(allowed);
    const std::size_t first_count = proposals.size();
    if (first_count == 0) return;
    for (std::uint32_t more = std::min(1U << round, max_alternative_count); more > 1; --more)
      for (PlannedProbe& probe : propose(allowed)) proposals.push_back(std::move(probe));
    bind_ways(ports_, proposals, effort);

    const std::size_t size_before = probes_.size();
    std::vector<PlannedProbe> failed;
    for (std::size_t index = 0; index < proposals.size(); ++index) {
      PlannedProbe& probe = proposals[index];
      // Only the first plan's probes are known not to repeat each other's work.
      if (!is_bound(probe))
        failed.push_back(std::move(probe));
      else if (index < first_count || is_useful(probe.path, probe.reply_path))
        accept(std::move(probe));
    }
    substitute_mirrors(failed);
    takes_any = takes_any || round >= mirrored_round_count || fruitless_count > 0;
    if (takes_any && !space_.sprays())
      for (const PlannedProbe& probe : failed) substitute_any(probe);
    fruitless_count = probes_.size() == size_before ? fruitless_count + 1 : 0;
  }
}

std::vector<PlannedProbe> Refill::propose(const ProbeSpace& allowed) {
  options_.seed = mix(options_.seed, next_id_);
  std::vector<PlannedProbe> probes =
      complete_plan(allowed, probes_, next_id_, options_).plan.probes;
  std::erase_if(probes, [&](const PlannedProbe& probe) {
    return probe.id < next_id_ || !has_room_for(probe);
  });
  return probes;
}

/// Takes the pairing that raises the rank with the fewest unknowns, or else the one that crosses
/// the most new directions.
void Refill::substitute_any(const PlannedProbe& failed) {
  const auto some_sightings = [&](const Path& path) {
    const auto all = ports_.sightings(pair_of(space_.topology(), path));
    return all.first(std::min(all.size(), max_paired_sighting_count));
  };
  std::optional<PlannedProbe> best;
  std::pair<std::size_t, std::size_t> best_merit{0, 0};
  for (const Sighting& out : some_sightings(failed.path)) {
    for (const Sighting& back : some_sightings(failed.reply_path)) {
      if (!out.got_through || !back.got_through) continue;
      const std::size_t unknown_count = width(out.path, back.path);
      const std::pair merit{unknown_count == 0 ? 0 : SIZE_MAX - unknown_count,
                            new_direction_count(out.path) + new_direction_count(back.path)};
      if (merit <= best_merit) continue;
      best_merit = merit;
      best = sighted_probe(failed, out, back);
    }
  }
  if (best) accept(std::move(*best));
}

std::size_t Refill::width(const Path& request, const Path& reply) {
  const Row row = space_.row(request, reply);
  for (RowSpace& basis : bases_)
    if (const std::size_t width = basis.width(row)) return width;
  return 0;
}

std::size_t Refill::new_direction_count(const Path& path) const {
  return std::count_if(path.begin(), path.end(),
                       [this](ArcId arc) { return !is_crossed_[space_.stand_in(arc)]; });
}

bool Refill::is_useful(const Path& request, const Path& reply) {
  return width(request, reply) > 0 || new_direction_count(request) + new_direction_count(reply) > 0;
}

bool Refill::has_room_for(const PlannedProbe& probe) {
  return send_counts_[probe.src] < options_.max_sends_per_endpoint.value_or(UINT32_MAX) &&
         (rank_room_ > 0 || width(probe.path, probe.reply_path) == 0);
}

void Refill::accept(PlannedProbe probe) {
  if (!space_.spares(probe) || !has_room_for(probe)) return;
  const Row row = space_.row(probe);
  if (std::any_of(bases_.begin(), bases_.end(), [&](RowSpace& basis) { return basis.add(row); }))
    --rank_room_;
  count(probe);
  probe.id = next_id_++;
  probes_.push_back(std::move(probe));
}

void Refill::count(const PlannedProbe& probe) {
  ++send_counts_[probe.src];
  space_.for_each_arc(probe, [&](ArcId arc, Chance) { is_crossed_[arc] = true; });
}

}  // namespace fabricscope::planning
