#include "scenarios/campaign/campaign_file.h"

#include "model/basics/text.h"
#include "model/io/csv.h"
#include "model/io/json_writer.h"
#include "scenarios/campaign/mistakes.h"
#include "scenarios/campaign/summary.h"

namespace fabricscope {
namespace {

/// trials.csv has them all.
constexpr std::size_t max_listed_miss_count = 100;

void write_estimate(JsonWriter& json, const std::string& key,
                    const std::optional<Estimate>& estimate) {
  if (estimate) {
    json.field(key, estimate->value);
    json.field(key + "_interval", std::vector{estimate->low, estimate->high});
  } else {
    json.key(key).null();
    json.key(key + "_interval").null();
  }
}

void write_detection(JsonWriter& json, const DetectionSummary& detection) {
  write_estimate(json, "recall", detection.recall);
  write_estimate(json, "right_cause", detection.right_cause);
  write_estimate(json, "rounds_to_detect", detection.rounds_to_detect);
  json.field("fault_count", detection.fault_count);
  json.key("detection_curve").objects(detection.curve, [&](const auto& step) {
    json.field("round_count", step.first);
    json.field("recall", step.second);
  });
}

void write_summary(JsonWriter& json, const CampaignSummary& summary) {
  json.field("trial_count", summary.trial_count);
  json.field("f1", summary.f1());
  write_estimate(json, "precision", summary.precision);
  json.field("false_blame_count", summary.false_blame_count);
  write_detection(json, summary.detection);
  json.key("kinds").objects(summary.kinds, [&](const KindSummary& kind) {
    json.field("kind", kind.kind);
    json.field("event", kind.is_event);
    write_detection(json, kind.detection);
    json.field_if_set("severity_key", kind.severity_key);
    json.key("severities").objects(kind.severities, [&](const SeveritySummary& severity) {
      json.field("low", severity.low);
      json.field("high", severity.high);
      write_detection(json, severity.detection);
    });
  });
}

void write_summaries(JsonWriter& json, const Campaign& campaign,
                     std::span<const CampaignPoint> points) {
  write_summary(json, summarise(points));
  if (!campaign.solver.empty())
    json.key("builtin").object(
        [&] { write_summary(json, summarise(points, WhoseScore::builtin)); });
}

void write_misses(JsonWriter& json, const Campaign& campaign) {
  std::size_t count = 0;
  json.key("misses").array([&] {
    for (const CampaignPoint& point : campaign.points) {
      for (const Trial& trial : point.trials) {
        const Mistakes mistakes = mistakes_of(trial);
        if (mistakes.empty() || ++count > max_listed_miss_count) continue;
        json.object([&] {
          json.field("seed", trial.seed);
          json.field("missed", mistakes.missed);
          json.field("wrong_cause", mistakes.miscalled);
          json.field("false_blames", mistakes.false_blames);
          json.field("replay", replay_command(campaign, point, trial));
        });
      }
    }
  });
  json.field("miss_count", count);
}

void write_trial_row(CsvWriter& table, const Trial& trial) {
  const Score& score = trial.score;
  table.integer(static_cast<std::int64_t>(trial.seed))
      .number(score.precision())
      .number(score.recall());
  table.integer(score.fault_count()).integer(score.found_count());
  table.integer(score.blame_count()).integer(score.right_blame_count);
  PooledRatio rounds;
  for (const FaultOutcome& outcome : score.outcomes)
    if (outcome.rounds_to_detect && !outcome.fault.is_event)
      rounds.add_trial(*outcome.rounds_to_detect, 1);
  const std::optional<Estimate> mean = rounds.mean();
  table.number(mean ? std::optional(mean->value) : std::nullopt);
  table.integer(static_cast<std::int64_t>(trial.packet_count));
  const Mistakes mistakes = mistakes_of(trial);
  table.text(join(mistakes.missed, "; ")).text(join(mistakes.miscalled, "; "));
  table.text(join(mistakes.false_blames, "; "));
  if (trial.builtin_score)
    table.number(trial.builtin_score->precision()).number(trial.builtin_score->recall());
}

}  // namespace

std::string campaign_json(const Campaign& campaign) {
  return json_object([&](JsonWriter& json) {
    json.format("fabricscope.campaign");
    json.field("scenario", campaign.scenario_file);
    json.field_if_set("solver", campaign.solver);
    write_summaries(json, campaign, campaign.points);
    json.key("points").objects(campaign.points, [&](const CampaignPoint& point) {
      json.key("sweep").object([&] {
        for (const auto& [key, value] : point.swept) json.field(key, value);
      });
      write_summaries(json, campaign, {&point, 1});
    });
    write_misses(json, campaign);
    json.field("warnings", campaign.warnings());
  });
}

std::string trials_csv(const Campaign& campaign) {
  std::vector<std::string> columns;
  for (const Setting& setting : campaign.points.front().swept) columns.push_back(setting.key);
  columns.insert(columns.end(), {"seed", "precision", "recall", "fault_count", "found_count",
                                 "blame_count", "right_blame_count", "rounds_to_detect",
                                 "packet_count", "missed", "wrong_cause", "false_blames"});
  if (!campaign.solver.empty())
    columns.insert(columns.end(), {"builtin_precision", "builtin_recall"});
  columns.emplace_back("replay");
  CsvWriter table(columns);
  for (const CampaignPoint& point : campaign.points) {
    for (const Trial& trial : point.trials) {
      for (const Setting& setting : point.swept) table.text(setting.value);
      write_trial_row(table, trial);
      table.text(replay_command(campaign, point, trial));
    }
  }
  return table.take();
}

}  // namespace fabricscope
