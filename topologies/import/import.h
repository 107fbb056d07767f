#pragma once

#include <optional>
#include <string>
#include <variant>

#include "model/graph/topology.h"
#include "model/io/files.h"
#include "topologies/import/inventory.h"

namespace fabricscope {

/// Reads a fabric in any known format, which is recognised from the content. A rank table with no
/// topology file gives an inventory. Throws InputError.
std::variant<Topology, Inventory> import_fabric(TextFile file,
                                                const std::optional<std::string>& hccl_topo);

}  // namespace fabricscope
