#pragma once

#include "cli/framework/command.h"

namespace fabricscope {

/// Adds the subcommands of `topo` that show HCCL's view of a fabric: `layers` and `layer-paths`.
void add_topo_layer_commands(Command& topo);

}  // namespace fabricscope
