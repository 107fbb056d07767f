#include "scenarios/score/score_file.h"

#include <fmt/core.h>

#include "model/basics/text.h"
#include "model/io/text_table.h"
#include "model/io/truth_file.h"

namespace fabricscope {
namespace {

std::string verdict_of(const FaultOutcome& outcome) {
  if (!outcome.found) return outcome.fault.is_event ? "not reported" : "missed";
  std::string text = "found";
  if (outcome.rounds_to_detect) text += " in " + count_of(*outcome.rounds_to_detect, "round");
  if (outcome.group_size > 1) text += fmt::format(", in a group of {}", outcome.group_size);
  if (!outcome.right_cause && !outcome.fault.causes.empty()) text += ", with another cause";
  return text;
}

}  // namespace

void write_score_members(JsonWriter& json, const Score& score) {
  json.field("precision", score.precision());
  json.field("recall", score.recall());
  json.field("f1", f1_score(score.precision(), score.recall()));
  json.field("blame_count", score.blame_count());
  json.field("right_blame_count", score.right_blame_count);
  json.field("fault_count", score.fault_count());
  json.field("found_count", score.found_count());
  json.field("false_blames", score.false_blames);
  json.key("faults").objects(score.outcomes, [&](const FaultOutcome& outcome) {
    write_true_fault_members(json, outcome.fault);
    json.field("found", outcome.found);
    json.field("right_cause", outcome.right_cause);
    json.field("group_size", outcome.group_size);
    json.field("rounds_to_detect", outcome.rounds_to_detect);
  });
}

Score read_score(const JsonValue& json) {
  Score score{.right_blame_count = json.at("right_blame_count").count()};
  for (const JsonValue& name : json.at("false_blames").items())
    score.false_blames.push_back(name.string());
  for (const JsonValue& item : json.at("faults").items()) {
    FaultOutcome outcome{.fault = read_true_fault(item),
                         .found = item.at("found").boolean(),
                         .right_cause = item.at("right_cause").boolean(),
                         .group_size = item.at("group_size").count()};
    if (const auto rounds = item.find("rounds_to_detect"))
      outcome.rounds_to_detect = rounds->count();
    score.outcomes.push_back(std::move(outcome));
  }
  return score;
}

std::string describe(const TrueFault& fault) {
  std::string text = fmt::format("{} on {}{}", fault.kind, fault.link, fault.node);
  if (!fault.direction_from.empty()) text += " from " + fault.direction_from;
  if (!fault.severity_key.empty())
    text += fmt::format(" ({} {:g})", fault.severity_key, fault.severity);
  return text;
}

std::string describe(const Score& score) {
  std::string text = fmt::format(
      "Against the injected faults: precision {:.2f} ({} of {} right), recall {:.2f} ({} of {} "
      "found)\n",
      score.precision(), score.right_blame_count, count_of(score.blame_count(), "blame"),
      score.recall(), score.found_count(), count_of(score.fault_count(), "fault"));
  std::vector<std::vector<std::string>> rows;
  rows.reserve(score.outcomes.size());
  for (const FaultOutcome& outcome : score.outcomes)
    rows.push_back({"  " + describe(outcome.fault), verdict_of(outcome)});
  if (!rows.empty()) text += format_table(rows);
  if (!score.false_blames.empty())
    text += fmt::format("  blamed falsely: {}\n", join(score.false_blames, ", "));
  return text;
}

}  // namespace fabricscope
