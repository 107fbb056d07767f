#pragma once

#include <string_view>

namespace fabricscope::hw {

inline bool is_url(std::string_view text) {
  return text.starts_with("http://") || text.starts_with("https://");
}

}  // namespace fabricscope::hw
