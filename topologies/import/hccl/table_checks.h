#pragma once

#include "topologies/import/hccl/rank_table.h"

namespace fabricscope::hccl {

/// The rules of a rank table 2.0 that span several ranks.
void check_table(const RankTable& table, Warnings& warnings);

}  // namespace fabricscope::hccl
