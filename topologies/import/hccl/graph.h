#pragma once

#include <string>
#include <vector>

#include "model/graph/topology.h"
#include "topologies/import/hccl/rank_table.h"
#include "topologies/import/hccl/server.h"

namespace fabricscope::hccl {

/// A topology file alone: one server, with a link for each edge.
Topology server_graph(const Server& server);

/// A rank table whose layer-0 instances are all wired as `server`.
Topology cluster_graph(const RankTable& table, const Server& server, const std::string& table_name);

}  // namespace fabricscope::hccl
