#include "analysis/coverage/tally.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "analysis/coverage/noise_gain.h"
#include "model/basics/sort_unique.h"

namespace fabricscope::planning {
namespace {

/// A rate counts as detectable if a round loses no packet with at most this chance.
constexpr double missed_loss_chance = 0.05;
/// Bounds the memory of rows that wait, where footprints are wide.
constexpr std::uint64_t waiting_arc_limit = 1 << 23;

std::vector<NodeId> hosts_of(const Topology& topology) {
  std::vector<NodeId> hosts(topology.node_count());
  std::unordered_map<std::string_view, NodeId> first_endpoints;
  for (const NodeId node : topology.endpoints()) {
    const std::string& server = topology.node(node).server;
    hosts[node] = server.empty() ? node : first_endpoints.try_emplace(server, node).first->second;
  }
  return hosts;
}

}  // namespace

double train_bandwidth_bps(const Physics& physics, const ProbeSchedule& schedule) {
  const auto packet_bytes = physics.wire_bytes(schedule.probe_bytes.value_or(physics.mtu_bytes));
  return 8e3 * static_cast<double>(packet_bytes) * schedule.packets_per_probe /
         schedule.round_interval_ms;
}

Tally::Tally(const ProbeSpace& space, std::uint64_t work_limit)
    : space_(space),
      rows_(space.topology().link_count(), 0),
      crossing_counts_(space.topology().arc_count()),
      signatures_(space.topology().link_count()),
      hosts_(hosts_of(space.topology())),
      host_companions_(space.topology().link_count(), space.topology().node_count()),
      loads_(space.topology().node_count()) {
  rows_.limit_work(work_limit);
}

std::vector<ArcChance> Tally::spread_over_planes(NodeId src, NodeId dst) const {
  std::vector<ArcChance> arcs;
  std::size_t plane_count = 0;
  for (const PlaneId plane : space_.topology().planes_of(src)) {
    const std::vector<ArcChance>& there = space_.spread(src, dst, plane);
    const std::vector<ArcChance>& back = space_.spread(dst, src, plane);
    if (there.empty() || back.empty()) continue;
    arcs.insert(arcs.end(), there.begin(), there.end());
    arcs.insert(arcs.end(), back.begin(), back.end());
    ++plane_count;
  }
  for (ArcChance& entry : arcs) entry.chance = entry.chance * space_.one_in(plane_count);
  return arcs;
}

void Tally::add(const PlannedProbe& probe) {
  std::vector<ArcChance> arcs;
  if (probe.path.empty()) arcs = spread_over_planes(probe.src, probe.dst);
  space_.for_each_arc(probe, [&](ArcId arc, Chance chance) { arcs.push_back({arc, chance}); });
  const bool is_pinned =
      std::ranges::all_of(arcs, [](const ArcChance& entry) { return entry.chance.is_certain(); });
  const bool is_hashed = !is_pinned && (probe.path.empty() ||
                                        (probe.footprint == Footprint::hashed && !space_.sprays()));
  unpinned_count_ += is_pinned ? 0 : 1;
  hashed_count_ += is_hashed ? 1 : 0;
  count(probe.src, probe.dst, arcs, is_hashed);
  const bool is_answered = probe.path.empty() || !probe.reply_path.empty();
  train_count_ += is_answered ? 2 : 1;
  if (is_answered) ++loads_[probe.dst].answer_count;
}

void Tally::count(NodeId src, NodeId dst, std::span<const ArcChance> arcs, bool is_hashed) {
  const Topology& topology = space_.topology();
  ++probe_count_;
  ++loads_[src].send_count;
  arc_count_ += arcs.size();
  Row row;
  std::vector<LinkId> crossed;
  std::vector<NodeId> hosts{hosts_[src], hosts_[dst]};
  for (const auto& [arc, chance] : arcs) {
    if (!chance.is_certain()) {
      row.chances.resize(row.columns.size());
      row.chances.push_back(chance);
    }
    row.columns.push_back(link_of(arc));
    if (is_hashed && !chance.is_certain()) continue;
    crossing_counts_[arc] += chance.value;
    crossed.push_back(link_of(arc));
    const NodeId next = topology.head(arc);
    if (chance.is_certain() && next != src && next != dst && topology.is_endpoint(next))
      hosts.push_back(hosts_[next]);
  }
  host_companions_.meet(crossed, hosts);

  std::vector<LinkId> links = row.columns;
  sort_unique(links);
  for (const LinkId link : links) signatures_[link] += mix(0, probe_count_);

  if (rows_.spans(row)) return;
  waiting_rows_.push_back(std::move(row));
  if (waiting_rows_.size() > waiting_rows_per_link * topology.link_count() ||
      arc_count_ > solved_arc_count_ + waiting_arc_limit)
    rows();
}

const RowSpace& Tally::rows() {
  for (const std::size_t index : rows_.add_all(waiting_rows_))
    basis_.push_back(std::move(waiting_rows_[index]));
  waiting_rows_.clear();
  solved_arc_count_ = arc_count_;
  return rows_;
}

bool Tally::is_crossed(LinkId link) const {
  const ArcId arc = forward_arc(column_of(link));
  return crossing_counts_[arc] + crossing_counts_[opposite(arc)] > 0;
}

bool Tally::is_covered(LinkId link) const {
  return is_crossed(link) && space_.bundle_size(column_of(link)) == 0;
}

Coverage Tally::coverage(const ProbeSchedule& schedule) {
  const Topology& topology = space_.topology();
  Coverage coverage{.link_count = topology.link_count(),
                    .probe_count = probe_count_,
                    .unpinned_count = unpinned_count_,
                    .hashed_count = hashed_count_,
                    .rank = rows().rank(),
                    .schedule = schedule};
  coverage.schedule.probe_bytes = schedule.probe_bytes.value_or(topology.physics().mtu_bytes);
  sort_links(coverage);
  find_groups(coverage);
  find_blind_spots(coverage);
  find_costs(coverage);
  return coverage;
}

std::optional<double> Tally::noise_gain() {
  rows();
  std::vector<Column> identifiable;
  for (LinkId link = 0; link < space_.topology().link_count(); ++link)
    if (is_covered(link) && rows_.is_determined(link)) identifiable.push_back(link);
  return planning::noise_gain(basis_, space_.topology().link_count(), identifiable);
}

void Tally::sort_links(Coverage& coverage) const {
  for (LinkId link = 0; link < coverage.link_count; ++link) {
    if (!is_covered(link)) {
      (signatures_[column_of(link)] != 0 ? coverage.unverified : coverage.uncovered)
          .push_back(link);
    } else {
      ++coverage.covered_count;
      if (rows_.is_determined(link))
        ++coverage.identifiable_count;
      else
        coverage.unidentifiable.push_back(link);
    }
    for (const ArcId arc : {forward_arc(link), backward_arc(link)})
      if (crossing_counts_[space_.stand_in(arc)] == 0) coverage.uncovered_directions.push_back(arc);
  }
}

/// Two links can be told apart if some probe may cross one and cannot cross the other.
void Tally::find_groups(Coverage& coverage) const {
  std::unordered_map<std::uint64_t, LinkId> leaders;
  std::map<LinkId, std::vector<LinkId>> groups;
  for (LinkId link = 0; link < coverage.link_count; ++link) {
    const std::uint64_t signature = signatures_[column_of(link)];
    if (signature == 0) continue;
    if (const LinkId leader = leaders.try_emplace(signature, link).first->second; leader != link)
      groups.try_emplace(leader, 1, leader).first->second.push_back(link);
  }
  coverage.localizable_count = coverage.covered_count;
  for (auto& [leader, links] : groups) {
    for (const LinkId link : links) coverage.localizable_count -= is_covered(link) ? 1 : 0;
    coverage.ambiguous_groups.push_back(std::move(links));
  }
}

void Tally::find_blind_spots(Coverage& coverage) const {
  const Topology& topology = space_.topology();
  std::vector<std::vector<LinkId>> blinded(topology.node_count());
  for (LinkId link = 0; link < coverage.link_count; ++link) {
    for (const NodeId host : host_companions_.of(column_of(link))) {
      const auto is_own = [&](NodeId end) {
        return topology.is_endpoint(end) && hosts_[end] == host;
      };
      if (!is_own(topology.link(link).a) && !is_own(topology.link(link).b))
        blinded[host].push_back(link);
    }
  }
  for (const NodeId host : topology.endpoints()) {
    const Node& node = topology.node(host);
    if (blinded[host].empty()) continue;
    coverage.blind_spots.push_back(
        {node.server.empty() ? node.name : node.server, std::move(blinded[host])});
  }
  std::stable_sort(
      coverage.blind_spots.begin(), coverage.blind_spots.end(),
      [](const BlindSpot& a, const BlindSpot& b) { return a.links.size() > b.links.size(); });
}

void Tally::find_costs(Coverage& coverage) const {
  for (const NodeId node : space_.topology().endpoints()) {
    coverage.loads.push_back({node, loads_[node].send_count, loads_[node].answer_count});
    coverage.max_sends_per_endpoint =
        std::max(coverage.max_sends_per_endpoint, loads_[node].send_count);
  }
  double most = 0;
  double fewest = std::numeric_limits<double>::infinity();
  for (const double count : crossing_counts_) {
    most = std::max(most, count);
    if (count > 0) fewest = std::min(fewest, count);
  }
  const double train_bps = train_bandwidth_bps(space_.topology().physics(), coverage.schedule);
  coverage.total_bandwidth_bps = train_bps * static_cast<double>(train_count_);
  coverage.max_link_bandwidth_bps = train_bps * most;
  if (most == 0) return;
  const double packet_count = fewest * coverage.schedule.packets_per_probe;
  coverage.min_detectable_loss_rate = -std::expm1(std::log(missed_loss_chance) / packet_count);
}

}  // namespace fabricscope::planning
