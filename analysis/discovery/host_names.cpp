#include "analysis/discovery/host_names.h"

#include "model/basics/text.h"
#include "model/graph/ip_address.h"

namespace fabricscope::discovery {

std::string bare_name(std::string_view name) {
  const std::string lower = to_lower(name);
  const std::size_t dot = lower.find('.');
  return dot == std::string::npos || IpAddress::parse(lower) ? lower : lower.substr(0, dot);
}

}  // namespace fabricscope::discovery
