#include "sim/traffic/input/timed_fault.h"

#include <fmt/core.h>

#include "sim/faults/fault_file.h"
#include "sim/faults/fault_state.h"

namespace fabricscope {
namespace {

constexpr int max_flap_count = 100'000;

TimedFault read_timed_fault(const JsonValue& json, const Topology& topology) {
  const FaultKind kind = read_fault_kind(json.at("kind"));
  if (kind == FaultKind::blackhole || kind == FaultKind::host_slow ||
      kind == FaultKind::agent_restart)
    json.at("kind").fail(
        fmt::format("{} acts on probes only; put it in a scenario for 'run'", name_of(kind)));
  TimedFault timed{read_fault(json, topology, {"start_ns", "end_ns"})};
  if (const auto burst = json.find("burst_ms"))
    burst->fail("flows feel only the mean loss rate; remove it, or use link_flap");
  if (const auto start = json.find("start_ns")) timed.start = start->nanoseconds();
  if (const auto end = json.find("end_ns")) {
    timed.end = end->nanoseconds();
    if (timed.end <= timed.start) end->fail("must be after start_ns");
  }
  if (kind != FaultKind::link_flap) return timed;
  const auto [down, up] = std::pair(timed.fault.down_time, timed.fault.up_time);
  if (!down || !up) json.fail("link_flap needs 'down_ms' and 'up_ms', since traffic has no rounds");
  if (timed.end && (*timed.end - timed.start) / (*down + *up) > max_flap_count)
    json.at("end_ns").fail(fmt::format(
        "the link would flap over {} times; lower it, or leave it out", max_flap_count));
  return timed;
}

}  // namespace

std::vector<TimedFault> read_timed_faults(const JsonValue& json, const Topology& topology) {
  if (!json.is_array()) {
    json.check_format("fabricscope.faults");
    json.allow_keys({"format", "version", "description", "faults"});
  }
  std::vector<TimedFault> faults;
  for (const JsonValue& item : (json.is_array() ? json : json.at("faults")).items())
    faults.push_back(read_timed_fault(item, topology));
  return faults;
}

TimedFault failure_of(const std::string& name, const Topology& topology) {
  if (topology.find_link(name) ||
      (!topology.find_node(name) && name.find("--") != std::string::npos))
    return {{.kind = FaultKind::link_down, .link = topology.link_named(name)}};
  return {{.kind = FaultKind::switch_down, .node = topology.node_named(name)}};
}

std::vector<LinkId> failed_from_start(std::span<const TimedFault> faults,
                                      const Topology& topology) {
  FaultState state(topology, 0);
  for (std::size_t id = 0; id < faults.size(); ++id)
    if (faults[id].start == Duration::zero()) state.begin(id, faults[id].fault);
  return state.failed_links();
}

}  // namespace fabricscope
