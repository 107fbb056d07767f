#pragma once

#include <string>

#include "model/routing/path_space.h"
#include "topologies/import/inventory.h"

namespace fabricscope {

/// What `topo show` prints.
std::string topo_summary(const Fabric& fabric, bool as_json);
std::string topo_summary(const Inventory& inventory, bool as_json);

}  // namespace fabricscope
