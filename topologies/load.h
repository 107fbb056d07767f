#pragma once

#include <optional>
#include <string>

#include "model/path_space.h"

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

/// Throws InputError.
Fabric load_fabric(const FabricSource& source);

}  // namespace fabricscope
