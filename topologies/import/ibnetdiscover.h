#pragma once

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

/// The output of ibnetdiscover, or an ibsim net file: a record for each node, with its ports.
bool is_ibnetdiscover(const TextFile& file);
Topology read_ibnetdiscover(const TextFile& file);

/// The output of `ibnetdiscover -p`: a line for each port.
bool is_ib_port_list(const TextFile& file);
Topology read_ib_port_list(const TextFile& file);

}  // namespace fabricscope
