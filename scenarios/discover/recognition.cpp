#include "scenarios/discover/recognition.h"

#include <algorithm>

#include "analysis/discovery/matching/dimensions.h"
#include "analysis/discovery/matching/isomorphism.h"
#include "analysis/discovery/matching/link_pairing.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "scenarios/discover/spec_guesses.h"
#include "topologies/generators/generate.h"

namespace fabricscope {
namespace {

using LinkColours = std::vector<std::uint32_t>;

LinkColours axes_of_links(const Topology& torus) {
  LinkColours axes;
  for (const Link& link : torus.data().links) {
    const std::vector<int>& a = torus.node(link.a).coordinates;
    const auto difference = std::ranges::mismatch(a, torus.node(link.b).coordinates);
    axes.push_back(static_cast<std::uint32_t>(difference.in1 - a.begin()));
  }
  return axes;
}

Topology described_as(const Topology& model, const Topology& topology,
                      const discovery::NodeMap& map, const discovery::LinkPairing& links) {
  TopologyData data = topology.data();
  std::vector<NodeId> sources(map.size());
  for (NodeId id = 0; id < map.size(); ++id) sources[map[id]] = id;
  for (NodeId id = 0; id < map.size(); ++id) {
    Node& node = data.nodes[id];
    const Node& pattern = model.node(map[id]);
    node.forwards |= pattern.forwards;
    node.coordinates = pattern.coordinates;
    node.layer = pattern.layer;
    const auto namesake = model.find_node(pattern.domain);
    node.domain = namesake ? topology.node(sources[*namesake]).name : pattern.domain;
  }
  for (const discovery::LinkPair& pair : links.pairs)
    data.links[pair.found].role = model.link(pair.expected).role;
  const Routing known = data.routing;
  data.routing = model.data().routing;
  data.routing.spray |= known.spray;
  if (known.spray_probes) data.routing.spray_probes = known.spray_probes;
  if (known.kind == data.routing.kind)
    data.routing.settings.insert(known.settings.begin(), known.settings.end());
  data.family = model.data().family;
  if (data.family.parameters.contains("radix")) data.radix = model.data().radix;
  return Topology(std::move(data));
}

std::optional<Topology> try_generate(const std::string& spec) {
  try {
    return generate(spec);
  } catch (const InputError& error) {
    log_debug(error.what());
    return std::nullopt;
  }
}

std::optional<Topology> first_that_fits(const std::vector<std::string>& specs,
                                        const Topology& topology, const LinkColours& colours,
                                        LinkColours (*colours_of)(const Topology&)) {
  const discovery::WiringGraph wiring(topology, colours);
  for (const std::string& spec : specs) {
    const auto model = try_generate(spec);
    if (!model || model->node_count() != topology.node_count() ||
        model->link_count() != topology.link_count())
      continue;
    const LinkColours model_colours = colours_of(*model);
    if (const auto map = discovery::find_isomorphism(wiring, {*model, model_colours}))
      return described_as(*model, topology, *map,
                          discovery::pair_links(topology, colours, *model, model_colours, *map));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Topology> recognise_family(const Topology& topology,
                                         std::span<const TracedPath> paths) {
  const LinkColours planes = discovery::plane_ranks(topology);
  if (topology.switch_count() > 0)
    return first_that_fits(switched_specs(topology), topology, planes, discovery::plane_ranks);
  if (std::ranges::max(planes) > 0 || torus_specs(topology, std::nullopt).empty())
    return std::nullopt;
  // The graph alone does not fix the axes: 4x4x4 is also a six-dimensional cube.
  const LinkColours axes = discovery::dimension_order(topology, paths);
  if (auto ordered = first_that_fits(torus_specs(topology, std::ranges::max(axes) + 1), topology,
                                     axes, axes_of_links))
    return ordered;
  return first_that_fits(torus_specs(topology, std::nullopt), topology, planes,
                         discovery::plane_ranks);
}

}  // namespace fabricscope
