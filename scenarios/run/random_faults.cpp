#include "scenarios/run/random_faults.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/random.h"
#include "model/basics/text.h"
#include "sim/faults/fault_file.h"
#include "sim/faults/fault_parameter.h"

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

std::vector<FaultKind> read_kinds(const JsonValue& json) {
  if (!json.is_array()) return {read_fault_kind(json)};
  std::vector<FaultKind> kinds;
  for (const JsonValue& item : json.items()) kinds.push_back(read_fault_kind(item));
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
  for (const FaultParameter& parameter : fault_parameters()) {
    const bool is_required = std::ranges::any_of(
        entry.kinds, [&](FaultKind kind) { return parameter.is_required_by(kind); });
    if (!is_required && !json.find(parameter.key)) continue;
    const JsonValue value = json.at(parameter.key);
    const auto [low, high] =
        read_range(value, [&](const JsonValue& bound) { return parameter.read(bound); });
    if (low == 0 && high > 0 && entry.log_uniform && parameter.severity != nullptr)
      value.fail("a log-uniform range cannot start at 0; raise it, or set distribution to uniform");
    entry.ranges.push_back({&parameter, low, high});
  }
}

RandomFaults read_entry(const JsonValue& json, const Topology& topology) {
  RandomFaults entry{.place = json.place(), .kinds = read_kinds(json.at("kind"))};
  std::vector<std::string_view> keys{"kind", "count", "distribution", "from_round", "round_count"};
  if (std::ranges::any_of(entry.kinds, sits_on_link))
    keys.insert(keys.end(), {"role", "one_directional"});
  for (const FaultParameter& parameter : fault_parameters())
    if (std::ranges::any_of(entry.kinds,
                            [&](FaultKind kind) { return parameter.is_taken_by(kind); }))
      keys.push_back(parameter.key);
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

Fault draw_size_and_time(const RandomFaults& entry, Random& random) {
  Fault fault{.kind = entry.kinds[random.below(entry.kinds.size())]};
  for (const auto& [parameter, low, high] : entry.ranges) {
    if (!parameter->is_taken_by(fault.kind)) continue;
    const bool is_logarithmic = entry.log_uniform && parameter->severity != nullptr && low > 0;
    parameter->set(fault,
                   is_logarithmic ? random.log_uniform(low, high) : random.uniform(low, high));
  }
  fault.from_round =
      entry.earliest_round +
      static_cast<std::uint32_t>(random.below(entry.latest_round - entry.earliest_round + 1));
  if (entry.round_count) fault.until_round = fault.from_round + *entry.round_count;
  return fault;
}

/// Pause storms come from endpoints, and blackholes sit on links. Endpoints that forward stand in
/// for switches only in a fabric that has none.
std::vector<std::uint32_t> candidate_places(const RandomFaults& entry, FaultKind kind, bool on_link,
                                            const Topology& topology) {
  std::vector<std::uint32_t> places;
  if (on_link) {
    for (LinkId link = 0; link < topology.link_count(); ++link)
      if (entry.role.empty() || topology.link(link).role == entry.role) places.push_back(link);
    return places;
  }
  const bool on_switch = hits_forwarding(kind) && topology.switch_count() > 0;
  for (NodeId node = 0; node < topology.node_count(); ++node)
    if (topology.is_endpoint(node) != on_switch &&
        (!hits_forwarding(kind) || topology.forwards(node)))
      places.push_back(node);
  return places;
}

bool collide(const Fault& first, const Fault& second, const Topology& topology) {
  if (end_round(first).value_or(UINT32_MAX) <= second.from_round ||
      end_round(second).value_or(UINT32_MAX) <= first.from_round)
    return false;
  const auto is_on_dead_node = [&](const Fault& dead, const Fault& other) {
    return dead.kind == FaultKind::switch_down && other.link &&
           (dead.node == topology.link(*other.link).a || dead.node == topology.link(*other.link).b);
  };
  return (first.link == second.link && first.node == second.node) ||
         is_on_dead_node(first, second) || is_on_dead_node(second, first);
}

/// Tries the places in random order.
bool draw_place(const RandomFaults& entry, const Topology& topology, Random& random,
                const std::function<bool(const Fault&)>& is_free, Fault& fault) {
  const bool on_link = sits_on_link(fault.kind) && (fault.kind != FaultKind::pfc_storm ||
                                                    !entry.role.empty() || entry.one_directional);
  std::vector<std::uint32_t> places = candidate_places(entry, fault.kind, on_link, topology);
  while (!places.empty()) {
    std::swap(places[random.below(places.size())], places.back());
    (on_link ? fault.link : fault.node) = places.back();
    if (on_link && entry.one_directional) {
      const Link& link = topology.link(places.back());
      fault.direction_from = random.chance(0.5) ? link.a : link.b;
    }
    if (is_free(fault)) return true;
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
                 std::vector<Fault>& faults) {
  const auto is_free = [&](const Fault& fault) {
    return std::ranges::none_of(
               faults, [&](const Fault& other) { return collide(fault, other, topology); }) &&
           is_possible(fault);
  };
  Random random(mix(seed, fault_draw_stream));
  for (const RandomFaults& entry : entries) {
    for (std::uint32_t drawn = 0; drawn < entry.count; ++drawn) {
      Fault fault = draw_size_and_time(entry, random);
      if (!draw_place(entry, topology, random, is_free, fault))
        throw InputError(fmt::format(
            "{}: the fabric has no free place for {} after {}; lower the count or change the kind",
            entry.place, name_of(fault.kind), count_of(faults.size(), "fault")));
      faults.push_back(fault);
    }
  }
}

}  // namespace fabricscope
