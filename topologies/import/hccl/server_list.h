#pragma once

#include "model/io/json_reader.h"
#include "topologies/import/inventory.h"

namespace fabricscope::hccl {

/// Whether this is a rank table before 2.0: 1.0, 1.2 or group_list, or MindIE's or vLLM's form.
bool is_server_list(const JsonValue& json);

Inventory read_server_list(const JsonValue& json);

}  // namespace fabricscope::hccl
