#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/graph/topology.h"

namespace fabricscope::hccl {

/// The key under which a rank keeps a member of its level_list, such as `layer1.net_type`.
inline std::string level_key(std::uint32_t layer, std::string_view member) {
  return "layer" + std::to_string(layer) + "." + std::string(member);
}

/// Empty where the key is absent.
inline std::string attribute(const Attributes& attributes, std::string_view key) {
  const auto found = attributes.find(key);
  return found != attributes.end() ? found->second : std::string();
}

}  // namespace fabricscope::hccl
