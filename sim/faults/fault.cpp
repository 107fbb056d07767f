#include "sim/faults/fault.h"

namespace fabricscope {

double Fault::value(const FaultKey& key) const {
  const auto given = values.find(key.name);
  return given != values.end() ? given->second : key.fallback.value();
}

std::optional<Rhythm> Fault::rhythm() const {
  return kind->rhythm != nullptr ? kind->rhythm(*this) : std::nullopt;
}

ArcCondition Fault::link_effect() const {
  ArcCondition condition;
  if (link) kind->on_link.value().apply(*this, condition);
  return condition;
}

NodeCondition Fault::node_effect() const {
  NodeCondition condition;
  if (node) kind->on_node.value().apply(*this, condition);
  return condition;
}

std::vector<ArcId> arcs_of(const Fault& fault, const Topology& topology) {
  if (fault.link && fault.direction_from)
    return {topology.arc_from(*fault.direction_from, *fault.link)};
  if (fault.link) return {forward_arc(*fault.link), backward_arc(*fault.link)};
  std::vector<ArcId> arcs;
  if (fault.node)
    for (const ArcId arc : topology.arcs_from(*fault.node)) arcs.push_back(opposite(arc));
  return arcs;
}

}  // namespace fabricscope
