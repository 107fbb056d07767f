#pragma once

#include "model/graph/topology.h"
#include "topologies/generators/spec.h"

namespace fabricscope::generators {

Topology spine_leaf(Spec& spec);
Topology fat_tree(Spec& spec);
Topology torus(Spec& spec);
Topology hammingmesh(Spec& spec);

}  // namespace fabricscope::generators
