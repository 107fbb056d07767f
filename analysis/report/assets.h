#pragma once

#include <span>
#include <string_view>

namespace fabricscope::report {

struct Asset {
  std::string_view name;
  std::string_view text;
};

/// The files of web/ by their path in it, `d3` and `d3-licence`. The build embeds them.
std::span<const Asset> assets();

}  // namespace fabricscope::report
