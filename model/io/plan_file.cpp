#include "model/io/plan_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "model/basics/text.h"
#include "model/io/coverage_file.h"
#include "model/io/topology_file.h"

namespace fabricscope {
namespace {

constexpr std::string_view plan_format = "fabricscope.plan";
constexpr std::array<std::string_view, 3> probe_roles{"standing", "follow_up", "witness"};

/// A plan file whose names are not yet looked up: the topology may come after the probes.
class PlanText {
 public:
  explicit PlanText(const TextFile& file)
      : root_(JsonValue::parse_streaming(file, "probes",
                                         [this](const JsonValue& json) { read_probe(json); })) {
    root_.check_format(plan_format);
    root_.at("probes").items();
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const Entry& a, const Entry& b) { return a.probe.id < b.probe.id; });
    for (std::size_t index = 1; index < size(); ++index)
      if (id(index) == id(index - 1))
        fail(index, fmt::format("id {} is used twice; give each probe its own", id(index)));
  }

  const JsonValue& root() const { return root_; }
  std::size_t size() const { return entries_.size(); }
  ProbeId id(std::size_t index) const { return entries_[index].probe.id; }
  bool is_standing(std::size_t index) const {
    return entries_[index].probe.role == ProbeRole::standing;
  }

  /// Throws InputError, without a place, if the probe does not lie in the topology.
  PlannedProbe resolve(std::size_t index, const Topology& topology) const {
    PlannedProbe probe = entries_[index].probe;
    probe.src = find_endpoint(topology, probe.src);
    probe.dst = find_endpoint(topology, probe.dst);
    if (probe.src == probe.dst) throw InputError("src and dst are the same endpoint");
    follow(topology, "path", probe.src, probe.dst, probe.path);
    if (probe.reply_path.empty()) return probe;
    follow(topology, "reply_path", probe.dst, probe.src, probe.reply_path);
    if (topology.plane(probe.reply_path.front()) != topology.plane(probe.path.front()))
      throw InputError("path and reply_path are in different planes");
    return probe;
  }

  [[noreturn]] void fail(std::size_t index, std::string_view cause) const {
    throw InputError(
        fmt::format("{}: probes[{}]: {}", root_.file_name(), entries_[index].position, cause));
  }

 private:
  struct Entry {
    /// Its nodes and arcs are indices into `names_`.
    PlannedProbe probe;
    std::size_t position;
  };

  std::uint32_t intern(const JsonValue& json) {
    const auto [entry, is_new] =
        name_indices_.try_emplace(json.text(), static_cast<std::uint32_t>(names_.size()));
    if (is_new) names_.push_back(entry->first);
    return entry->second;
  }

  void read_probe(const JsonValue& json) {
    PlannedProbe probe{.id = json.at("id").count(0, INT32_MAX),
                       .src = intern(json.at("src")),
                       .dst = intern(json.at("dst"))};
    for (const JsonValue& name : json.at("path").items()) probe.path.push_back(intern(name));
    for (const JsonValue& name : json.at("reply_path").items())
      probe.reply_path.push_back(intern(name));
    if (const auto port = json.find("sport")) probe.sport = port->count(0, UINT16_MAX);
    if (const auto port = json.find("reply_sport"); port && !probe.reply_path.empty())
      probe.reply_sport = port->count(0, UINT16_MAX);
    if (const auto role = json.find("role"))
      probe.role = static_cast<ProbeRole>(role->choice(probe_roles));
    if (const auto footprint = json.find("footprint"))
      probe.footprint = static_cast<Footprint>(footprint->choice(footprint_names));
    entries_.push_back({std::move(probe), entries_.size()});
  }

  NodeId find_endpoint(const Topology& topology, std::uint32_t name) const {
    const auto node = topology.find_node(names_[name]);
    if (!node || !topology.is_endpoint(*node))
      throw InputError("the fabric has no endpoint " + quote(names_[name]));
    return *node;
  }

  /// Topology::link_named searches all links for a suggestion, too slow for each link of a file.
  static LinkId find_link(const Topology& topology, std::string_view name) {
    if (const auto link = topology.find_link(name)) return *link;
    for (auto cut = name.find("--"); cut != std::string_view::npos;
         cut = name.find("--", cut + 1)) {
      const auto a = topology.find_node(name.substr(0, cut));
      const auto b = topology.find_node(name.substr(cut + 2));
      if (!a || !b) continue;
      for (const ArcId arc : topology.arcs_from(*a))
        if (topology.head(arc) == *b) return topology.link_named(name);
    }
    throw InputError("the fabric has no link " + quote(name));
  }

  /// Turns the names in `path` into arcs.
  void follow(const Topology& topology, std::string_view key, NodeId from, NodeId to,
              Path& path) const {
    NodeId at = from;
    for (ArcId& arc : path) {
      const std::string_view name = names_[arc];
      arc = topology.arc_from(at, find_link(topology, name));
      if (topology.tail(arc) != at) {
        throw InputError(fmt::format("{} has reached {}, where link {} does not start", key,
                                     quote(topology.node(at).name), quote(name)));
      }
      if (&arc != &path.front() && !topology.forwards(at)) {
        throw InputError(fmt::format("{} leads through {}, which does not forward", key,
                                     quote(topology.node(at).name)));
      }
      if (topology.plane(arc) != topology.plane(path.front()))
        throw InputError(fmt::format("{} changes plane at link {}", key, quote(name)));
      at = topology.head(arc);
    }
    if (at != to) {
      throw InputError(fmt::format("{} ends at {}, not at {}", key, quote(topology.node(at).name),
                                   quote(topology.node(to).name)));
    }
  }

  std::unordered_map<std::string, std::uint32_t> name_indices_;
  std::vector<std::string_view> names_;
  std::vector<Entry> entries_;
  /// Last, since parsing it fills the others.
  JsonValue root_;
};

void write_planned_probe(JsonWriter& json, const Topology& topology, const PlannedProbe& probe) {
  const auto write_path = [&](std::string_view key, const Path& path) {
    json.key(key).array([&] {
      for (const ArcId arc : path) json.value(topology.link(link_of(arc)).name);
    });
  };
  json.field("id", probe.id);
  json.field("src", topology.node(probe.src).name);
  json.field("dst", topology.node(probe.dst).name);
  write_path("path", probe.path);
  write_path("reply_path", probe.reply_path);
  if (probe.sport) json.field("sport", *probe.sport);
  if (probe.reply_sport) json.field("reply_sport", *probe.reply_sport);
  if (probe.role != ProbeRole::standing)
    json.field("role", probe_roles.at(static_cast<std::size_t>(probe.role)));
  if (probe.footprint != Footprint::pinned)
    json.field("footprint", footprint_names.at(static_cast<std::size_t>(probe.footprint)));
}

}  // namespace

Plan read_plan(const std::string& path, SameRun* same_run) {
  const PlanText text(read_text_file(path));
  if (same_run != nullptr) same_run->check(text.root());
  Plan plan{.topology = std::make_shared<Topology>(read_topology(text.root().at("topology")))};
  for (std::size_t index = 0; index < text.size(); ++index) {
    try {
      plan.probes.push_back(text.resolve(index, *plan.topology));
    } catch (const InputError& error) {
      text.fail(index, std::string(error.what()) + "; correct the probe, or remove it");
    }
  }
  return plan;
}

CheckedPlan check_plan(const TextFile& file, const Fabric& fabric) {
  const PlanText text(file);
  CheckedPlan checked{.plan = {.topology = fabric.topology}};
  for (std::size_t index = 0; index < text.size(); ++index) {
    checked.next_id = text.id(index) + 1;
    if (!text.is_standing(index)) continue;
    try {
      PlannedProbe probe = text.resolve(index, *fabric.topology);
      if (!is_routable(fabric, probe.path)) throw InputError("the routing never takes its path");
      if (!probe.reply_path.empty() && !is_routable(fabric, probe.reply_path))
        throw InputError("the routing never takes its reply_path");
      checked.plan.probes.push_back(std::move(probe));
    } catch (const InputError& error) {
      checked.invalid.push_back({text.id(index), error.what()});
    }
  }
  if (checked.plan.probes.empty() && !checked.invalid.empty()) {
    throw InputError(fmt::format(
        "{}: no probe fits this fabric (probe {}: {}); give the fabric that the plan was made for",
        file.name, checked.invalid.front().id, checked.invalid.front().reason));
  }
  return checked;
}

Plan read_plan(const std::string& path, const Fabric& fabric) {
  CheckedPlan checked = check_plan(read_text_file(path), fabric);
  if (!checked.invalid.empty()) {
    throw InputError(
        fmt::format("{}: probe {} does not fit this fabric: {}; plan again, or mend the plan with "
                    "`fabricscope coverage --repair`",
                    path, checked.invalid.front().id, checked.invalid.front().reason));
  }
  return std::move(checked.plan);
}

std::string plan_json(const Plan& plan, const Coverage* coverage) {
  const Topology& topology = *plan.topology;
  return json_object([&](JsonWriter& json) {
    json.format(plan_format);
    if (coverage != nullptr) write_coverage(json.key("coverage"), topology, *coverage);
    write_topology(json.key("topology"), topology);
    json.key("probes").objects(plan.probes, [&](const PlannedProbe& probe) {
      write_planned_probe(json, topology, probe);
    });
  });
}

}  // namespace fabricscope
