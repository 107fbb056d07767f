#pragma once

#include <span>
#include <string>

#include "model/graph/topology.h"
#include "model/probing/coverage.h"

namespace fabricscope {

/// For people. Long lists of links are cut short, with a pointer to `--json`.
std::string coverage_text(const Topology& topology, const Coverage& coverage);
std::string comparison_text(std::span<const PlanComparison> rows);

/// A heading with its first few items, or nothing where there are none.
template <typename Items, typename Describe>
std::string short_list(const std::string& heading, const Items& items, const Describe& describe) {
  constexpr std::size_t shown_count = 8;
  if (items.empty()) return "";
  std::string text = "\n" + heading + " (" + std::to_string(items.size()) + "):\n";
  for (std::size_t index = 0; index < items.size() && index < shown_count; ++index)
    text += "  " + describe(items[index]) + "\n";
  if (items.size() > shown_count) text += "  ... --json lists them all\n";
  return text;
}

}  // namespace fabricscope
