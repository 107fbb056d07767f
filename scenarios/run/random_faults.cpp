#include "scenarios/run/random_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/basics/random.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "sim/faults/fault_file.h"

namespace fabricscope {
namespace {

constexpr std::uint32_t max_random_fault_count = 10'000;
/// Keeps the draws apart from the simulator's own uses of the seed.
constexpr std::uint64_t fault_draw_stream = 0xfa17;

/// Reads a value or `[low, high]`.
template <typename Read>
auto read_range(const JsonValue& json, const Read& read) {
  if (!json.is_array()) return std::pair{read(json), read(json)};
  const std::vector<JsonValue> bounds = json.items();
  if (bounds.size() != 2 || read(bounds[0]) > read(bounds[1]))
    json.fail("a range is two numbers, the lower first");
  return std::pair{read(bounds[0]), read(bounds[1])};
}

std::vector<const FaultKind*> read_kinds(const JsonValue& json) {
  if (!json.is_array()) return {&read_fault_kind(json)};
  std::vector<const FaultKind*> kinds;
  for (const JsonValue& item : json.items()) kinds.push_back(&read_fault_kind(item));
  if (kinds.empty()) json.fail("name at least one kind of fault");
  return kinds;
}

std::string read_role(const JsonValue& json, const Topology& topology) {
  std::vector<std::string_view> roles;
  for (const Link& link : topology.data().links)
    if (!link.role.empty() && std::ranges::find(roles, link.role) == roles.end())
      roles.emplace_back(link.role);
  if (roles.empty()) json.fail("the links of this fabric have no roles; leave the key out");
  return std::string(roles[json.choice(roles)]);
}

void read_ranges(const JsonValue& json, RandomFaults& entry) {
  const auto range_of = [&](const FaultKey& key) {
    return read_range(json.at(key.name),
                      [&](const JsonValue& bound) { return read_fault_value(bound, key); });
  };
  for (const FaultKind* kind : entry.kinds) {
    for (const FaultKey& key : kind->keys) {
      if (key.fallback && !json.find(key.name)) continue;
      const auto [low, high] = range_of(key);
      if (low == 0 && high > 0 && entry.log_uniform && key.is_severity)
        json.at(key.name).fail(
            "a log-uniform range cannot start at 0; raise it, or set distribution to uniform");
      entry.ranges[key.name] = {low, high};
    }
  }
  if (json.find(offset_key.name)) entry.ranges[offset_key.name] = range_of(offset_key);
}

RandomFaults read_entry(const JsonValue& json, const Topology& topology) {
  RandomFaults entry{.place = json.place(), .kinds = read_kinds(json.at("kind"))};
  std::vector<std::string_view> keys{"kind",       "count",       "distribution",
                                     "from_round", "round_count", offset_key.name};
  for (const FaultKind* kind : entry.kinds) {
    if (kind->on_link) keys.insert(keys.end(), {"role", "one_directional"});
    for (const FaultKey& key : kind->keys) keys.push_back(key.name);
  }
  sort_unique(keys);
  json.allow_keys(keys);

  if (const auto count = json.find("count")) entry.count = count->count(0, max_random_fault_count);
  if (const auto role = json.find("role")) entry.role = read_role(*role, topology);
  if (const auto one_way = json.find("one_directional")) entry.one_directional = one_way->boolean();
  constexpr std::array<std::string_view, 2> distributions{"log_uniform", "uniform"};
  if (const auto name = json.find("distribution"))
    entry.log_uniform = name->choice(distributions) == 0;
  if (const auto from = json.find("from_round"))
    std::tie(entry.earliest_round, entry.latest_round) =
        read_range(*from, [](const JsonValue& bound) { return bound.count(0, max_round_count); });
  if (const auto count = json.find("round_count"))
    entry.round_count = count->count(1, max_round_count);
  read_ranges(json, entry);
  return entry;
}

ScenarioFault draw_size_and_time(const RandomFaults& entry, Random& random) {
  const auto draw = [&](const FaultKey& key) -> std::optional<double> {
    const auto range = entry.ranges.find(key.name);
    if (range == entry.ranges.end()) return std::nullopt;
    const auto [low, high] = range->second;
    const bool is_logarithmic = entry.log_uniform && key.is_severity && low > 0;
    const double value = is_logarithmic ? random.log_uniform(low, high) : random.uniform(low, high);
    return key.name.ends_with("_count") ? std::round(value) : value;
  };
  ScenarioFault drawn{{.kind = entry.kinds[random.below(entry.kinds.size())]}};
  for (const FaultKey& key : drawn.fault.kind->keys)
    if (const auto value = draw(key)) drawn.fault.values[key.name] = *value;
  drawn.offset = from_ns(draw(offset_key).value_or(0) * 1e6);
  drawn.from_round =
      entry.earliest_round +
      static_cast<std::uint32_t>(random.below(entry.latest_round - entry.earliest_round + 1));
  if (entry.round_count) drawn.until_round = drawn.from_round + *entry.round_count;
  return drawn;
}

/// Endpoints that forward stand in for switches only in a fabric that has none.
std::vector<std::uint32_t> candidate_places(const RandomFaults& entry, const FaultKind& kind,
                                            bool on_link, const Topology& topology) {
  std::vector<std::uint32_t> places;
  if (on_link) {
    for (LinkId link = 0; link < topology.link_count(); ++link)
      if (entry.role.empty() || topology.link(link).role == entry.role) places.push_back(link);
    return places;
  }
  const bool must_forward = kind.on_node.value().role == NodeRole::forwarding;
  const bool on_switch = must_forward && topology.switch_count() > 0;
  for (NodeId node = 0; node < topology.node_count(); ++node)
    if (topology.is_endpoint(node) != on_switch && (!must_forward || topology.forwards(node)))
      places.push_back(node);
  return places;
}

bool collide(const ScenarioFault& first, const ScenarioFault& second, const Topology& topology) {
  if (first.end_round().value_or(UINT32_MAX) <= second.from_round ||
      second.end_round().value_or(UINT32_MAX) <= first.from_round)
    return false;
  const auto is_on_dead_node = [&](const Fault& dead, const Fault& other) {
    return dead.node && other.link &&
           (dead.node == topology.link(*other.link).a ||
            dead.node == topology.link(*other.link).b) &&
           dead.node_effect().down;
  };
  const Fault& one = first.fault;
  const Fault& other = second.fault;
  return (one.link == other.link && one.node == other.node) || is_on_dead_node(one, other) ||
         is_on_dead_node(other, one);
}

/// Tries the places in random order.
bool draw_place(const RandomFaults& entry, const Topology& topology, Random& random,
                const std::function<bool()>& is_free, Fault& fault) {
  const FaultKind& kind = *fault.kind;
  const bool on_link =
      kind.on_link && (!kind.is_drawn_on_nodes || !entry.role.empty() || entry.one_directional);
  std::vector<std::uint32_t> places = candidate_places(entry, kind, on_link, topology);
  while (!places.empty()) {
    std::swap(places[random.below(places.size())], places.back());
    (on_link ? fault.link : fault.node) = places.back();
    if (on_link && entry.one_directional) {
      const Link& link = topology.link(places.back());
      fault.direction_from = random.chance(0.5) ? link.a : link.b;
    }
    if (is_free()) return true;
    places.pop_back();
  }
  return false;
}

}  // namespace

std::vector<RandomFaults> read_random_faults(const JsonValue& json, const Topology& topology) {
  std::vector<RandomFaults> entries;
  for (const JsonValue& item : json.is_array() ? json.items() : std::vector{json})
    entries.push_back(read_entry(item, topology));
  return entries;
}

void draw_faults(std::span<const RandomFaults> entries, const Topology& topology,
                 std::uint64_t seed, const std::function<bool(const Fault&)>& is_possible,
                 std::vector<ScenarioFault>& faults) {
  Random random(mix(seed, fault_draw_stream));
  for (const RandomFaults& entry : entries) {
    for (std::uint32_t drawn = 0; drawn < entry.count; ++drawn) {
      ScenarioFault next = draw_size_and_time(entry, random);
      const auto is_free = [&] {
        const auto is_in_way = [&](const ScenarioFault& other) {
          return collide(next, other, topology);
        };
        return std::ranges::none_of(faults, is_in_way) && is_possible(next.fault);
      };
      if (!draw_place(entry, topology, random, is_free, next.fault))
        throw InputError(fmt::format(
            "{}: the fabric has no free place for {} after {}; lower the count or change the kind",
            entry.place, next.fault.kind->name, count_of(faults.size(), "fault")));
      faults.push_back(std::move(next));
    }
  }
}

}  // namespace fabricscope
