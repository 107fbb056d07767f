#include "sim/traffic/chakra/trace_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>

#include "model/basics/sort_unique.h"
#include "sim/engine/never.h"

namespace fabricscope::chakra {

TraceGraph::TraceGraph(const TraceSet& set) : set_(set), groups_(set.groups) {
  find_groups();
  for (std::uint32_t rank = 0; rank < set.traces.size(); ++rank) add_rank(rank);
  check_collective_counts();
  match_sends();
  for (Vertex& vertex : vertices_) sort_unique(vertex.after);
  find_order();
}

void TraceGraph::fail(std::uint32_t vertex, std::string_view cause) const {
  set_.traces[vertices_[vertex].rank].fail(*vertices_[vertex].node, cause);
}

/// A group that no table lists consists of the ranks that name it.
void TraceGraph::find_groups() {
  for (std::uint32_t rank = 0; rank < set_.traces.size(); ++rank) {
    if (!set_.groups.contains("")) groups_[""].push_back(rank);
    for (const TraceNode& node : set_.traces[rank].nodes) {
      if (node.group.empty() || set_.groups.contains(node.group)) continue;
      std::vector<std::uint32_t>& members = groups_[node.group];
      if (members.empty() || members.back() != rank) members.push_back(rank);
    }
  }
}

std::uint32_t TraceGraph::add_vertex(std::uint32_t rank, const TraceNode& node) {
  vertices_.push_back({&node, rank, nullptr, node.size_bytes});
  return static_cast<std::uint32_t>(vertices_.size() - 1);
}

void TraceGraph::add_rank(std::uint32_t rank) {
  const Trace& trace = set_.traces[rank];
  std::unordered_map<std::uint64_t, std::uint32_t> by_id;
  for (const TraceNode& node : trace.nodes) {
    using enum TraceNode::Kind;
    const std::uint32_t vertex =
        node.kind == collective
            ? join_collective(rank, node, collective_counts_[node.group][rank]++)
            : add_vertex(rank, node);
    if (!by_id.emplace(node.id, vertex).second) trace.fail(node, "another node has this id");
    if (node.kind != send && node.kind != receive) continue;
    if (node.peer >= set_.traces.size())
      trace.fail(node, fmt::format("its peer, rank {0}, has no trace; add {1}.{0}.et", node.peer,
                                   set_.prefix));
    if (node.kind == send) channels_[{rank, node.peer, node.tag}][0].push_back(vertex);
    if (node.kind == receive) channels_[{node.peer, rank, node.tag}][1].push_back(vertex);
  }
  for (const TraceNode& node : trace.nodes) {
    for (const std::uint64_t id : node.after) {
      const auto earlier = by_id.find(id);
      if (earlier == by_id.end())
        trace.fail(node, fmt::format("it waits for node {}, which the trace lacks", id));
      vertices_[by_id[node.id]].after.push_back(earlier->second);
    }
  }
}

std::uint32_t TraceGraph::join_collective(std::uint32_t rank, const TraceNode& node,
                                          std::size_t place) {
  const Trace& trace = set_.traces[rank];
  const std::vector<std::uint32_t>& members = groups_.at(node.group);
  if (place == 0 && std::ranges::count(members, rank) == 0)
    trace.fail(node, fmt::format("rank {} is not in its group {}; correct {}.groups.json", rank,
                                 quote(node.group), set_.prefix));
  std::vector<std::uint32_t>& vertices = collectives_[node.group];
  if (place == vertices.size()) vertices.push_back(add_vertex(rank, node));
  Vertex& vertex = vertices_[vertices[place]];
  vertex.members = &members;
  const bool is_uneven = node.size_bytes != vertex.node->size_bytes;
  if (node.collective != vertex.node->collective ||
      (is_uneven && node.collective != CollectiveKind::all_to_all))
    trace.fail(node, fmt::format("as collective {} of its group it must match {} of rank {}, which "
                                 "has another comm_type or comm_size",
                                 place + 1, name_of(*vertex.node), vertex.rank));
  has_uneven_all_to_all_ = has_uneven_all_to_all_ || is_uneven;
  vertex.size_bytes = std::max(vertex.size_bytes, node.size_bytes);
  return vertices[place];
}

void TraceGraph::check_collective_counts() const {
  for (const auto& [group, vertices] : collectives_) {
    const auto& counts = collective_counts_.at(group);
    for (const std::uint32_t rank : groups_.at(group)) {
      if (rank >= set_.traces.size())
        fail(vertices.front(), fmt::format("rank {0} of its group {1} has no trace; add {2}.{0}.et",
                                           rank, quote(group), set_.prefix));
      const std::size_t count = counts.contains(rank) ? counts.at(rank) : 0;
      if (count < vertices.size())
        fail(vertices[count],
             fmt::format("rank {} never joins it: that rank has {} of this group's {}", rank, count,
                         count_of(vertices.size(), "collective")));
    }
  }
}

void TraceGraph::match_sends() {
  for (const auto& [channel, ends] : channels_) {
    const auto& [src, dst, tag] = channel;
    const auto& [sends, receives] = ends;
    if (sends.size() > receives.size())
      fail(sends[receives.size()],
           fmt::format("no receive of rank {} matches this send with tag {}", dst, tag));
    if (receives.size() > sends.size())
      fail(receives[sends.size()],
           fmt::format("no send of rank {} matches this receive with tag {}", src, tag));
    for (std::size_t i = 0; i < sends.size(); ++i) {
      Vertex& receive = vertices_[receives[i]];
      const Vertex& send = vertices_[sends[i]];
      if (send.size_bytes > receive.size_bytes)
        fail(receives[i],
             fmt::format("it takes {} bytes, and {} of rank {} sends {}", receive.size_bytes,
                         name_of(*send.node), src, send.size_bytes));
      receive.after.push_back(sends[i]);
    }
  }
}

void TraceGraph::find_order() {
  std::vector<std::vector<std::uint32_t>> followers(vertices_.size());
  std::vector<std::size_t> wait_counts;
  std::vector<Duration> starts(vertices_.size());
  using Entry = std::pair<Duration, std::uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  for (std::uint32_t i = 0; i < vertices_.size(); ++i) {
    for (const std::uint32_t earlier : vertices_[i].after) followers[earlier].push_back(i);
    if (wait_counts.emplace_back(vertices_[i].after.size()) == 0) ready.emplace(Duration(), i);
  }
  while (!ready.empty()) {
    const auto [start, vertex] = ready.top();
    ready.pop();
    order_.push_back(vertex);
    for (const std::uint32_t follower : followers[vertex]) {
      starts[follower] =
          std::max(starts[follower], later_by(start, vertices_[vertex].node->duration));
      if (--wait_counts[follower] == 0) ready.emplace(starts[follower], follower);
    }
  }
  if (order_.size() < vertices_.size()) fail_on_cycle(wait_counts);
}

void TraceGraph::fail_on_cycle(std::span<const std::size_t> wait_counts) const {
  constexpr std::size_t most_named = 6;
  const auto awaited = [&](std::uint32_t vertex) {
    return *std::ranges::find_if(vertices_[vertex].after,
                                 [&](auto i) { return wait_counts[i] > 0; });
  };
  auto first = static_cast<std::uint32_t>(
      std::ranges::find_if(wait_counts, [](auto count) { return count > 0; }) -
      wait_counts.begin());
  for (std::vector<bool> is_seen(vertices_.size()); !is_seen[first]; first = awaited(first))
    is_seen[first] = true;
  std::vector<std::string> names;
  std::uint32_t vertex = awaited(first);
  for (; vertex != first && names.size() < most_named; vertex = awaited(vertex))
    names.push_back(
        fmt::format("{} of rank {}", name_of(*vertices_[vertex].node), vertices_[vertex].rank));
  if (vertex != first) names.emplace_back("others");
  fail(first, fmt::format("it waits for itself in a cycle{}{}, and would never start",
                          names.empty() ? "" : " through ", join(names, ", ")));
}

}  // namespace fabricscope::chakra
