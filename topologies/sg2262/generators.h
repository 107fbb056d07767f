#pragma once

#include "model/graph/topology.h"
#include "topologies/generators/spec.h"

namespace fabricscope::sg2262 {

Topology clos(generators::Spec& spec);
Topology cube(generators::Spec& spec);
Topology all2all_clos(generators::Spec& spec);
Topology clos_clos(generators::Spec& spec);
Topology lowcost_all2all_clos(generators::Spec& spec);
Topology lowcost_clos_clos(generators::Spec& spec);

}  // namespace fabricscope::sg2262
