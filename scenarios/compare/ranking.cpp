#include "scenarios/compare/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// Figures within the default tolerance of each other are level.
constexpr double level_factor = 1.01;
/// Fabrics that are level in one model count as ranked in the other from this factor on.
constexpr double apart_factor = 1.1;
constexpr std::size_t most_named_pairs = 4;

struct FigureRange {
  std::string_view figure, cause, key, low_key, high_key;
};
constexpr std::array<FigureRange, 5> figure_ranges{{
    {"all-to-all", "hash seed", "all_to_all_gbps", "all_to_all_min_gbps", "all_to_all_max_gbps"},
    {"all-reduce", "hash seed", "all_reduce_gbps", "all_reduce_min_gbps", "all_reduce_max_gbps"},
    {"workload", "hash seed", "workload_ns", "workload_min_ns", "workload_max_ns"},
    {"all-to-all slowdown", "draw of failed links", "all_to_all_slowdown",
     "all_to_all_min_slowdown", "all_to_all_max_slowdown"},
    {"all-reduce slowdown", "draw of failed links", "all_reduce_slowdown",
     "all_reduce_min_slowdown", "all_reduce_max_slowdown"},
}};

/// Fabrics draw their hashes and failures apart, so any value of one may meet any of the other.
bool may_exceed(const JsonValue& one, const JsonValue& other, const FigureRange& range) {
  const auto own = figure_of(one, range.key);
  const auto others = figure_of(other, range.key);
  if (!own || !others) return false;
  // The worst slowdown is null where a draw loses traffic.
  const double fallback = range.key.ends_with("slowdown") ? INFINITY : *own;
  return figure_of(one, range.high_key).value_or(fallback) >
         level_factor * figure_of(other, range.low_key).value_or(*others);
}

bool models_disagree(const JsonValue& one, const JsonValue& other) {
  // A fabric that does not finish is behind any that does.
  const auto lead = [&](std::string_view key) {
    return std::log(figure_of(one, key).value_or(1e-9) / figure_of(other, key).value_or(1e-9));
  };
  const double by_flows = lead("model_check_flow_gbps");
  const double by_frames = lead("model_check_frame_gbps");
  if (std::min(std::abs(by_flows), std::abs(by_frames)) > std::log(level_factor))
    return by_flows * by_frames < 0;
  return std::max(std::abs(by_flows), std::abs(by_frames)) > std::log(apart_factor);
}

}  // namespace

std::optional<double> figure_of(const JsonValue& row, std::string_view key) {
  const auto value = row.find(key);
  return value ? std::optional(value->number(0, 1e300)) : std::nullopt;
}

std::string RankingChange::sentence() const {
  std::vector<std::string> named;
  for (const auto& [one, other] : pairs)
    if (named.size() < most_named_pairs)
      named.push_back(fmt::format("'{}' against '{}'", one, other));
  if (pairs.size() > named.size())
    named.push_back("and " + count_of(pairs.size() - named.size(), "more pair"));
  return fmt::format("the ranking by {} changes with the {}: {}", figure, cause, join(named, ", "));
}

std::vector<RankingChange> ranking_changes(std::span<const JsonValue> rows) {
  std::vector<RankingChange> changes;
  const auto add = [&](std::string_view figure, std::string_view cause, const auto& is_unsettled) {
    RankingChange change{std::string(figure), std::string(cause)};
    for (std::size_t i = 0; i < rows.size(); ++i)
      for (const JsonValue& other : rows.subspan(i + 1))
        if (is_unsettled(rows[i], other))
          change.pairs.emplace_back(rows[i].at("name").string(), other.at("name").string());
    if (!change.pairs.empty()) changes.push_back(std::move(change));
  };
  add("all-to-all", "network model", models_disagree);
  for (const FigureRange& range : figure_ranges)
    add(range.figure, range.cause, [&](const JsonValue& one, const JsonValue& other) {
      return may_exceed(one, other, range) && may_exceed(other, one, range);
    });
  return changes;
}

}  // namespace fabricscope
