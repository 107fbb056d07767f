#pragma once

#include "model/graph/topology.h"

namespace fabricscope {

/// The attribute of a link that a cabling plan has, and that no trace has shown yet.
inline constexpr const char* unseen_attribute = "unseen";

inline bool is_unseen(const Link& link) { return link.attributes.contains(unseen_attribute); }

}  // namespace fabricscope
