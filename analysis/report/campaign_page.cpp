#include <fmt/core.h>

#include <limits>

#include "analysis/report/columns.h"
#include "analysis/report/pages.h"
#include "model/basics/text.h"
#include "model/io/json_reader.h"

namespace fabricscope::report {
namespace {

double campaign_number(const JsonValue& json) {
  return json.number(std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max());
}

/// A value with its interval, or null.
void copy_estimate(JsonWriter& json, const JsonValue& source, const std::string& key) {
  const auto value = source.find(key);
  if (!value) return json.key(key).null();
  const JsonValue interval = source.at(key + "_interval");
  const std::vector<JsonValue> bounds = interval.items();
  if (bounds.size() != 2) interval.fail("an interval is two numbers; write the results again");
  json.key(key).object([&] {
    json.field("value", campaign_number(*value));
    json.field("low", campaign_number(bounds[0]));
    json.field("high", campaign_number(bounds[1]));
  });
}

void copy_detection(JsonWriter& json, const JsonValue& source) {
  for (const char* key : {"recall", "right_cause", "rounds_to_detect"})
    copy_estimate(json, source, key);
  json.field("fault_count", source.at("fault_count").count());
  json.key("curve").objects(source.at("detection_curve").items(), [&](const JsonValue& step) {
    json.field("x", step.at("round_count").count());
    json.field("y", step.at("recall").number(0, 1));
  });
}

void copy_summary(JsonWriter& json, const JsonValue& source) {
  json.field("trial_count", source.at("trial_count").count());
  json.field("false_blame_count", source.at("false_blame_count").count());
  copy_estimate(json, source, "precision");
  copy_detection(json, source);
  json.key("kinds").objects(source.at("kinds").items(), [&](const JsonValue& kind) {
    json.field("kind", kind.at("kind").string());
    json.field("is_event", kind.at("event").boolean());
    json.field("severity_key", kind.text_or("severity_key"));
    copy_detection(json, kind);
    json.key("severities").objects(kind.at("severities").items(), [&](const JsonValue& bin) {
      json.field("low", campaign_number(bin.at("low")));
      json.field("high", campaign_number(bin.at("high")));
      copy_detection(json, bin);
    });
  });
  if (const auto builtin = source.find("builtin"))
    json.key("builtin").object([&] { copy_summary(json, *builtin); });
}

void copy_point(JsonWriter& json, const JsonValue& point) {
  json.key("sweep").objects(point.at("sweep").members(), [&](const auto& setting) {
    json.field("key", setting.first);
    json.field("value", setting.second.text());
  });
  copy_summary(json, point);
}

void copy_miss(JsonWriter& json, const JsonValue& miss) {
  for (const char* key : {"missed", "wrong_cause", "false_blames"})
    write_column(json, key, miss.at(key).items(), &JsonValue::string);
  json.field("replay", miss.at("replay").string());
}

/// `98.5% of 400 faults found, with 3 false blames`.
std::string campaign_outcome(const JsonValue& summary) {
  const std::uint32_t fault_count = summary.at("fault_count").count();
  const std::uint32_t false_count = summary.at("false_blame_count").count();
  const std::string blames =
      false_count == 0 ? "no false blame" : count_of(false_count, "false blame");
  if (fault_count == 0) return "No fault injected, and " + blames;
  return fmt::format("{} of {} found, with {}", format_percent(summary.at("recall").number(0, 1)),
                     count_of(fault_count, "fault"), blames);
}

}  // namespace

Page campaign_page(const ReportSource& source) {
  const JsonValue file = JsonValue::read(join_path(source.directory, "campaign.json"));
  file.check_format("fabricscope.campaign");
  const std::vector<JsonValue> points = file.at("points").items();
  Page page{
      .subject = "campaign " + file.text_or("scenario"),
      .basis = "Simulated",
      .headline = campaign_outcome(file),
      .summary = {fmt::format(
          "{}{}. Scoring is strict: a group of n links counts as n blames. Intervals are 95%.",
          count_of(file.at("trial_count").count(), "trial"),
          points.size() > 1 ? fmt::format(" over {} settings", points.size()) : "")}};
  if (const auto builtin = file.find("builtin"))
    page.summary.push_back(fmt::format(
        "These are the figures of {}. The built-in solver on the same measurements: {}.",
        file.text_or("solver"), campaign_outcome(*builtin)));
  page.data = page_data("campaign", [&](JsonWriter& json) {
    json.key("overall").object([&] { copy_summary(json, file); });
    json.key("points").objects(points, [&](const JsonValue& point) { copy_point(json, point); });
    json.field("miss_count", file.at("miss_count").count());
    json.key("misses").objects(file.at("misses").items(),
                               [&](const JsonValue& miss) { copy_miss(json, miss); });
  });
  return page;
}

}  // namespace fabricscope::report
