#pragma once

#include <string_view>

#include "model/graph/topology.h"
#include "model/io/files.h"

namespace fabricscope {

/// Whether the text starts like the output of ibnetdiscover or an ibsim net file.
bool is_ibnetdiscover(std::string_view text);

Topology read_ibnetdiscover(const TextFile& file);

}  // namespace fabricscope
