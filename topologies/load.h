#pragma once

#include <optional>
#include <string>
#include <variant>

#include "model/routing/path_space.h"
#include "topologies/import/inventory.h"

namespace fabricscope {

/// A FABRIC argument.
struct FabricSource {
  /// A spec, or a file whose format is recognised from its content.
  std::string fabric;
  /// The topology file that goes with an HCCL rank table.
  std::optional<std::string> hccl_topo;
};

/// Whether a FABRIC argument is meant as a spec, even a misspelt one, and not as a file name.
bool is_spec(const std::string& fabric);

/// A rank table with no topology file gives an inventory. Throws InputError.
std::variant<Fabric, Inventory> load_fabric_or_inventory(const FabricSource& source);

/// A topology file with no endpoint can be shown and exported, and is of no other use.
enum class EndpointNeed { some, none };

/// Throws InputError, also for an inventory, which holds no links.
Fabric load_fabric(const FabricSource& source, EndpointNeed need = EndpointNeed::some);

}  // namespace fabricscope
