#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/io/json_reader.h"

namespace fabricscope {

/// Fabrics whose order in one figure rests on a choice that has nothing to do with them.
struct RankingChange {
  std::string figure;
  /// The hash seed, the draw of failed links, or the network model.
  std::string cause;
  /// By name.
  std::vector<std::pair<std::string, std::string>> pairs;

  std::string sentence() const;
};

/// From the rows of a comparison.
std::vector<RankingChange> ranking_changes(std::span<const JsonValue> rows);

/// A figure of a row, or nothing where it is null or absent.
std::optional<double> figure_of(const JsonValue& row, std::string_view key);

}  // namespace fabricscope
