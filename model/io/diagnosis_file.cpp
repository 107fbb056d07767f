#include "model/io/diagnosis_file.h"

#include <algorithm>

namespace fabricscope {
namespace {

constexpr std::string_view diagnosis_format = "fabricscope.diagnosis";
constexpr double max_estimate_ns = 1e15;

void write_cable_end(JsonWriter& json, const std::string& side, const CableEnd& end) {
  json.field(side, end.node);
  json.field_if_set(side + "_port", end.port);
  json.field_if_set(side + "_location", end.location);
}

CableEnd read_cable_end(const JsonValue& json, const std::string& side) {
  return {json.text_or(side), json.text_or(side + "_port"), json.text_or(side + "_location")};
}

/// Reads each item of an optional list.
template <typename Read>
auto read_listed(const JsonValue& json, std::string_view key, const Read& read) {
  std::vector<decltype(read(json))> items;
  if (const auto list = json.find(key))
    for (const JsonValue& item : list->items()) items.push_back(read(item));
  return items;
}

std::vector<std::string> read_listed_texts(const JsonValue& json, std::string_view key) {
  return read_listed(json, key, [](const JsonValue& item) { return item.string(); });
}

std::optional<double> read_estimate(const JsonValue& json, std::string_view key, double high) {
  const auto value = json.find(key);
  return value ? std::optional(value->number(-max_estimate_ns, high)) : std::nullopt;
}

std::uint32_t read_count_or(const JsonValue& json, std::string_view key, std::uint32_t fallback) {
  const auto value = json.find(key);
  return value ? value->count() : fallback;
}

std::int64_t read_total(const JsonValue& json, std::string_view key) {
  const auto value = json.find(key);
  return value ? value->integer(0, INT64_MAX) : 0;
}

void write_stakes(JsonWriter& json, const Stakes& stakes) {
  json.key("stakes").object([&] {
    json.field("hosts", stakes.hosts);
    json.field("narrowest_node", stakes.narrowest_node);
    json.field("capacity_left", stakes.capacity_left);
    json.field("cut_off", stakes.cut_off);
    if (stakes.slowdown) json.field("slowdown", stakes.slowdown);
  });
}

Stakes read_stakes(const JsonValue& json) {
  return {read_listed_texts(json, "hosts"), json.text_or("narrowest_node"),
          json.at("capacity_left").number(0, 1), read_listed_texts(json, "cut_off"),
          read_estimate(json, "slowdown", max_estimate_ns)};
}

void write_basis(JsonWriter& json, const Basis& basis) {
  json.key("basis").object([&] {
    json.field("symptom", symptom_names.at(static_cast<std::size_t>(basis.symptom)));
    json.field("first_round", basis.first_round);
    json.field("last_round", basis.last_round);
    json.field_if_set("link", basis.link);
    json.field_if_set("node", basis.node);
    if (basis.link.empty()) json.field("as", node_part_names.at(basis.node_part));
  });
}

Basis read_basis(const JsonValue& json) {
  const auto part = json.find("as");
  return {static_cast<Symptom>(json.at("symptom").choice(symptom_names)),
          json.at("first_round").count(),
          json.at("last_round").count(),
          json.text_or("link"),
          json.text_or("node"),
          part ? part->choice(node_part_names) : 0};
}

}  // namespace

void write_finding_members(JsonWriter& json, const Finding& finding) {
  json.field("id", finding.id);
  json.field("kind", name_of(finding.kind));
  json.field("links", finding.links);
  json.field_if_set("node", finding.node);
  if (!finding.other_nodes.empty()) json.field("other_nodes", finding.other_nodes);
  json.field_if_set("location", finding.location);
  json.field_if_set("direction_from", finding.direction_from);
  json.field("confidence", finding.confidence);
  json.field("first_round", finding.first_round);
  json.field("last_round", finding.last_round);
  json.field("detected_round", finding.detected_round);
  json.field("first_time_ns", finding.first_time);
  json.field("last_time_ns", finding.last_time);
  json.field("open", finding.open);
  if (finding.loss_rate) json.field("loss_rate", finding.loss_rate);
  if (finding.extra_delay_ns) json.field("extra_delay_ns", finding.extra_delay_ns);
  json.key("cables").objects(finding.cables, [&](const Cable& cable) {
    json.field("link", cable.link);
    json.field_if_set("label", cable.label);
    json.field_if_set("role", cable.role);
    write_cable_end(json, "a", cable.a);
    write_cable_end(json, "b", cable.b);
    if (!cable.shares_ports_with.empty()) json.field("shares_ports_with", cable.shares_ports_with);
  });
  json.field("evidence", finding.evidence);
  json.field("probes", finding.probes);
  if (finding.basis) write_basis(json, *finding.basis);
  if (finding.stakes) write_stakes(json, *finding.stakes);
}

void write_diagnosis_members(JsonWriter& json, const Diagnosis& diagnosis) {
  json.format(diagnosis_format);
  json.key("findings").objects(diagnosis.findings, [&](const Finding& finding) {
    write_finding_members(json, finding);
  });
  json.field("unwatched", diagnosis.unwatched);
  json.key("notes").objects(diagnosis.notes, [&](const Note& note) {
    json.field("kind", note.kind);
    json.field("text", note.text);
    json.field("links", note.links);
    json.field("nodes", note.nodes);
  });
  json.field("round_count", diagnosis.round_count);
  json.field("packet_count", diagnosis.packet_count);
  json.field("background_loss_rate", diagnosis.background_loss_rate);
  json.key("links").objects(diagnosis.links, [&](const LinkEstimate& link) {
    json.field("name", link.name);
    json.field("delay_ns", link.delay_ns);
    json.field("delay_error_ns", link.delay_error_ns);
    json.field("loss_rate", link.loss_rate);
    json.field("loss_rate_error", link.loss_rate_error);
  });
  json.key("paths").objects(diagnosis.paths, [&](const PathSummary& path) {
    json.field("probe", path.probe);
    json.field("src", path.src);
    json.field("dst", path.dst);
    json.field("pass_rate", path.pass_rate);
    json.field("rtt_p50_ns", path.rtt_p50_ns);
    json.field("rtt_p99_ns", path.rtt_p99_ns);
  });
}

std::string diagnosis_json(const Diagnosis& diagnosis) {
  return json_object([&](JsonWriter& json) { write_diagnosis_members(json, diagnosis); });
}

Finding read_finding(const JsonValue& json) {
  Finding finding{.id = read_count_or(json, "id", 0),
                  .kind = static_cast<FindingKind>(json.at("kind").choice(finding_kind_names)),
                  .links = read_listed_texts(json, "links"),
                  .node = json.text_or("node"),
                  .direction_from = json.text_or("direction_from"),
                  .confidence = 1,
                  .first_round = read_count_or(json, "first_round", 0),
                  .first_time = from_epoch_ns(read_total(json, "first_time_ns")),
                  .last_time = from_epoch_ns(read_total(json, "last_time_ns")),
                  .loss_rate = read_estimate(json, "loss_rate", 1),
                  .extra_delay_ns = read_estimate(json, "extra_delay_ns", max_estimate_ns),
                  .location = json.text_or("location"),
                  .evidence = read_listed_texts(json, "evidence")};
  if (finding.links.empty() && finding.node.empty())
    json.fail("a finding must name what it blames; give it \"links\" or a \"node\"");
  if (const auto confidence = json.find("confidence"))
    finding.confidence = confidence->number(0, 1);
  const auto open = json.find("open");
  finding.open = open ? open->boolean() : !json.find("last_round");
  finding.last_round = read_count_or(json, "last_round", finding.first_round);
  finding.detected_round = read_count_or(json, "detected_round", finding.first_round);
  finding.other_nodes = read_listed_texts(json, "other_nodes");
  if (const auto stakes = json.find("stakes")) finding.stakes = read_stakes(*stakes);
  if (const auto basis = json.find("basis")) finding.basis = read_basis(*basis);
  finding.probes = read_listed(json, "probes", [](const JsonValue& id) { return id.count(); });
  finding.cables = read_listed(json, "cables", [](const JsonValue& cable) {
    return Cable{cable.text_or("link"),
                 cable.text_or("label"),
                 read_cable_end(cable, "a"),
                 read_cable_end(cable, "b"),
                 read_listed_texts(cable, "shares_ports_with"),
                 cable.text_or("role")};
  });
  return finding;
}

Diagnosis read_diagnosis(const JsonValue& json) {
  json.check_format(diagnosis_format);
  Diagnosis diagnosis{.packet_count = static_cast<std::uint64_t>(read_total(json, "packet_count")),
                      .round_count = read_count_or(json, "round_count", 0),
                      .background_loss_rate = read_estimate(json, "background_loss_rate", 1)};
  for (const JsonValue& finding : json.at("findings").items())
    diagnosis.findings.push_back(read_finding(finding));
  diagnosis.unwatched = read_listed_texts(json, "unwatched");
  diagnosis.notes = read_listed(json, "notes", [](const JsonValue& note) {
    return Note{note.text_or("kind"), note.text_or("text"), read_listed_texts(note, "links"),
                read_listed_texts(note, "nodes")};
  });
  diagnosis.links = read_listed(json, "links", [](const JsonValue& link) {
    return LinkEstimate{link.at("name").string(), read_estimate(link, "delay_ns", max_estimate_ns),
                        read_estimate(link, "delay_error_ns", max_estimate_ns),
                        read_estimate(link, "loss_rate", 1),
                        read_estimate(link, "loss_rate_error", 1)};
  });
  diagnosis.paths = read_listed(json, "paths", [](const JsonValue& path) {
    return PathSummary{path.at("probe").count(),
                       path.text_or("src"),
                       path.text_or("dst"),
                       read_estimate(path, "pass_rate", 1),
                       read_estimate(path, "rtt_p50_ns", max_estimate_ns),
                       read_estimate(path, "rtt_p99_ns", max_estimate_ns)};
  });
  return diagnosis;
}

}  // namespace fabricscope
