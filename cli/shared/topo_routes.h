#pragma once

#include "cli/framework/command.h"

namespace fabricscope {

/// Adds the subcommands of `topo` that show routes: `paths`, `walk` and `cle`.
void add_topo_route_commands(Command& topo);

}  // namespace fabricscope
