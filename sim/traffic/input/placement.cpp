#include "sim/traffic/input/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/basics/error.h"
#include "model/basics/random.h"
#include "model/basics/text.h"
#include "model/io/files.h"

namespace fabricscope {
namespace {

constexpr std::array<std::string_view, 3> placement_rules{"linear", "spread", "random"};

void sort_ranks(std::vector<NodeId>& ranks, const std::vector<std::uint32_t>& keys) {
  std::ranges::stable_sort(ranks, {}, [&](NodeId endpoint) { return keys[endpoint]; });
}

std::vector<NodeId> server_by_server(const Topology& topology) {
  std::vector<NodeId> ranks(topology.endpoints().begin(), topology.endpoints().end());
  std::map<std::string_view, NodeId> first_members;
  std::vector<std::uint32_t> keys(topology.node_count());
  for (const NodeId endpoint : ranks) {
    const std::string& server = topology.node(endpoint).server;
    keys[endpoint] =
        server.empty() ? endpoint : first_members.emplace(server, endpoint).first->second;
  }
  sort_ranks(ranks, keys);
  return ranks;
}

void deal_to_domains(const Topology& topology, std::vector<NodeId>& ranks) {
  std::map<std::string_view, std::uint32_t> counts;
  std::vector<std::uint32_t> turns(topology.node_count());
  for (const NodeId endpoint : ranks) {
    const Node& node = topology.node(endpoint);
    turns[endpoint] = counts[node.domain.empty() ? node.server : node.domain]++;
  }
  if (counts.size() < 2)
    throw InputError(
        "placement 'spread' deals ranks to leaves, boards, clusters or servers, and this fabric "
        "has only one; use 'random' or a file of endpoint names");
  sort_ranks(ranks, turns);
}

std::vector<NodeId> read_placement_file(const Topology& topology, const std::string& path) {
  const TextFile file = read_text_file(path);
  std::vector<NodeId> ranks;
  std::vector<bool> is_placed(topology.node_count());
  std::size_t line_number = 0;
  for (const std::string_view line : split(file.text, '\n')) {
    ++line_number;
    const std::string_view name = trim(line);
    if (name.empty() || name.front() == '#') continue;
    try {
      for (const NodeId endpoint : topology.endpoints_named(name)) {
        if (is_placed[endpoint])
          throw InputError(fmt::format("{} is listed twice; an endpoint holds one rank",
                                       quote(topology.node(endpoint).name)));
        is_placed[endpoint] = true;
        ranks.push_back(endpoint);
      }
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", file.name, line_number, error.what()));
    }
  }
  if (ranks.empty())
    throw InputError(file.name + ": names no endpoint; write one name a line, in rank order");
  return ranks;
}

}  // namespace

bool is_placement_rule(std::string_view placement) {
  return std::ranges::count(placement_rules, placement) > 0;
}

std::vector<NodeId> place_ranks(const Topology& topology, const std::string& placement,
                                std::uint64_t seed) {
  if (!is_placement_rule(placement)) {
    if (path_exists(placement)) return read_placement_file(topology, placement);
    throw InputError(fmt::format("placement {} is neither a file nor a rule; {}", quote(placement),
                                 suggest(placement, placement_rules)));
  }
  std::vector<NodeId> ranks = server_by_server(topology);
  if (placement == "spread") deal_to_domains(topology, ranks);
  if (placement == "random") Random(mix(seed, ranks.size())).shuffle(ranks);
  return ranks;
}

NodeId endpoint_of(std::string_view name_or_rank, const Topology& topology,
                   std::span<const NodeId> ranks) {
  const auto rank = parse_integer(name_or_rank);
  if (!rank || topology.find_node(name_or_rank)) return topology.endpoint_named(name_or_rank);
  if (*rank < 0 || *rank >= std::ssize(ranks))
    throw InputError(fmt::format("there is no rank {}; use 0 to {}, or a larger fabric", *rank,
                                 std::ssize(ranks) - 1));
  return ranks[*rank];
}

}  // namespace fabricscope
