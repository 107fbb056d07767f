#include "model/io/truth_file.h"

#include <limits>
#include <set>

namespace fabricscope {
namespace {

constexpr std::string_view truth_format = "fabricscope.truth";

std::vector<std::string> read_true_names(const JsonValue& json, std::string_view key) {
  std::vector<std::string> names;
  if (const auto list = json.find(key))
    for (const JsonValue& name : list->items()) names.push_back(name.text());
  return names;
}

/// A link that is listed with no rounds was congested in all of them.
std::vector<TrueCongestion> read_true_congestion(const JsonValue& json) {
  std::vector<TrueCongestion> congestion;
  std::set<std::string> timed;
  if (const auto list = json.find("congestion")) {
    for (const JsonValue& item : list->items()) {
      TrueCongestion& spell = congestion.emplace_back(TrueCongestion{item.at("link").text()});
      if (const auto round = item.find("from_round")) spell.from_round = round->count();
      if (const auto round = item.find("until_round")) spell.until_round = round->count();
      spell.ends = read_true_names(item, "ends");
      timed.insert(spell.link);
    }
  }
  for (std::string& link : read_true_names(json, "congested_links"))
    if (!timed.contains(link)) congestion.push_back({std::move(link)});
  return congestion;
}

}  // namespace

void write_true_fault_members(JsonWriter& json, const TrueFault& fault) {
  json.field("kind", fault.kind);
  json.field_if_set("link", fault.link);
  json.field_if_set("node", fault.node);
  json.field_if_set("direction_from", fault.direction_from);
  json.field("from_round", fault.from_round);
  if (fault.until_round) json.field("until_round", fault.until_round);
  if (!fault.severity_key.empty()) {
    json.field(fault.severity_key, fault.severity);
    json.field("severity_key", fault.severity_key);
  }
  json.key("causes").array([&] {
    for (const FindingKind cause : fault.causes) json.value(name_of(cause));
  });
  if (!fault.paused_links.empty()) json.field("paused_links", fault.paused_links);
  if (fault.is_event) json.field("event", true);
}

std::string truth_json(const Truth& truth) {
  return json_object([&](JsonWriter& json) {
    json.format(truth_format);
    json.field("seed", truth.seed);
    json.key("faults").objects(
        truth.faults, [&](const TrueFault& fault) { write_true_fault_members(json, fault); });
    std::vector<std::string> links;
    for (const TrueCongestion& spell : truth.congestion)
      if (links.empty() || links.back() != spell.link) links.push_back(spell.link);
    json.field("congested_links", links);
    json.key("congestion").objects(truth.congestion, [&](const TrueCongestion& spell) {
      json.field("link", spell.link);
      json.field("from_round", spell.from_round);
      json.field("until_round", spell.until_round);
      json.field("ends", spell.ends);
    });
  });
}

TrueFault read_true_fault(const JsonValue& json) {
  TrueFault fault{.kind = json.at("kind").string(),
                  .link = json.text_or("link"),
                  .node = json.text_or("node"),
                  .direction_from = json.text_or("direction_from"),
                  .severity_key = json.text_or("severity_key"),
                  .paused_links = read_true_names(json, "paused_links")};
  if (fault.link.empty() == fault.node.empty())
    json.fail("a fault has either a 'link' or a 'node'");
  if (const auto round = json.find("from_round")) fault.from_round = round->count();
  if (const auto round = json.find("until_round")) fault.until_round = round->count();
  if (!fault.severity_key.empty())
    fault.severity = json.at(fault.severity_key).number(0, std::numeric_limits<double>::max());
  if (const auto causes = json.find("causes"))
    for (const JsonValue& cause : causes->items())
      fault.causes.push_back(static_cast<FindingKind>(cause.choice(finding_kind_names)));
  if (const auto flag = json.find("event")) fault.is_event = flag->boolean();
  return fault;
}

Truth read_truth(const JsonValue& json) {
  json.check_format(truth_format);
  Truth truth{.congestion = read_true_congestion(json)};
  if (const auto seed = json.find("seed")) truth.seed = seed->integer(0, INT64_MAX);
  for (const JsonValue& fault : json.at("faults").items())
    truth.faults.push_back(read_true_fault(fault));
  return truth;
}

}  // namespace fabricscope
