#include "scenarios/live/live_metrics.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/diagnosis/wording.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

/// Prometheus refuses a scrape in which two series have the same labels.
using Series = std::map<hw::MetricLabels, double>;

void add_metric(const char* name, const char* help, const Series& series,
                std::vector<hw::Metric>& metrics) {
  metrics.push_back({name, help});
  for (const auto& [labels, value] : series) metrics.back().samples.push_back({labels, value});
}

/// One label holds both ends' switches, and one their racks, since a silence cannot say "or".
hw::MetricLabels with_place(hw::MetricLabels labels, const Topology& topology,
                            std::initializer_list<NodeId> nodes) {
  std::set<std::string> switches;
  std::set<std::string> racks;
  for (const NodeId id : nodes) {
    const Node& node = topology.node(id);
    if (!topology.is_endpoint(id)) switches.insert(node.name);
    if (!node.location.empty()) racks.insert(node.location);
  }
  labels.emplace_back("switches", join(std::vector(switches.begin(), switches.end()), ","));
  labels.emplace_back("racks", join(std::vector(racks.begin(), racks.end()), ","));
  return labels;
}

std::string end_label(const CableEnd& end) {
  return end.port.empty() ? end.node : end.node + " port " + end.port;
}

void add_link_metrics(const MonitoringState& state, std::vector<hw::Metric>& metrics) {
  std::map<std::string_view, std::string> reasons;
  for (const std::string& name : state.diagnosis.unwatched) reasons[name] = "hidden_by_load";
  for (const Note& note : state.diagnosis.notes)
    if (note.kind == "not_crossed")
      for (const std::string& name : note.links) reasons[name] = note.kind;
  hw::Metric delay{"fabricscope_link_delay_seconds", "Estimated one-way delay, where determined"};
  hw::Metric baseline{"fabricscope_link_baseline_delay_seconds",
                      "Mean one-way delay over the last day, leaving out faults"};
  hw::Metric loss{"fabricscope_link_loss_ratio", "Estimated loss of the worse direction"};
  hw::Metric unwatched{"fabricscope_link_unwatched", "A fault on this link could go unseen"};
  for (LinkId id = 0; id < state.diagnosis.links.size(); ++id) {
    const LinkEstimate& link = state.diagnosis.links[id];
    if (const auto reason = reasons.find(link.name); reason != reasons.end()) {
      const Link& ends = state.topology.link(id);
      unwatched.samples.push_back({with_place({{"link", link.name}, {"reason", reason->second}},
                                              state.topology, {ends.a, ends.b}),
                                   1});
      continue;
    }
    const auto add = [&](hw::Metric& metric, const std::optional<double>& value, double unit) {
      if (value) metric.samples.push_back({{{"link", link.name}}, *value * unit});
    };
    add(delay, link.delay_ns, 1e-9);
    add(loss, link.loss_rate, 1);
    if (id < state.baseline_delays_ns.size()) add(baseline, state.baseline_delays_ns[id], 1e-9);
  }
  metrics.insert(metrics.end(),
                 {std::move(delay), std::move(baseline), std::move(loss), std::move(unwatched)});
  Series unprobed;
  for (const std::string& name : unprobed_nodes(state.diagnosis)) unprobed[{{"node", name}}] = 1;
  add_metric("fabricscope_node_unprobed", "A NIC with no known link, or a host that lacks a NIC",
             unprobed, metrics);
}

void add_fault_metrics(const MonitoringState& state, std::vector<hw::Metric>& metrics) {
  const Topology& topology = state.topology;
  Series links;
  Series nodes;
  Series capacities;
  Series cut_off_counts;
  Series slowdowns;
  for (const Finding& finding : state.findings) {
    const Stakes stakes = finding.stakes.value_or(Stakes());
    const auto add = [&](Series& series, hw::MetricLabels labels,
                         std::initializer_list<NodeId> place) {
      labels.emplace_back("kind", name_of(finding.kind));
      if (finding.stakes) {
        capacities[{labels.front(), labels.back()}] = stakes.capacity_left;
        cut_off_counts[{labels.front(), labels.back()}] =
            static_cast<double>(stakes.cut_off.size());
      }
      if (stakes.slowdown) slowdowns[{labels.front(), labels.back()}] = *stakes.slowdown;
      labels.emplace_back("hosts", some_of(stakes.hosts));
      series[with_place(std::move(labels), topology, place)] = finding.confidence;
    };
    if (const auto node = topology.find_node(finding.node))
      add(nodes, {{"node", finding.node}}, {*node});
    for (const Cable& cable : finding.cables)
      add(links,
          {{"link", cable.link},
           {"a", end_label(cable.a)},
           {"b", end_label(cable.b)},
           {"cable", cable.label},
           {"direction_from", finding.direction_from}},
          {topology.node_named(cable.a.node), topology.node_named(cable.b.node)});
  }
  add_metric("fabricscope_link_fault", "Confidence of an open finding that names this link", links,
             metrics);
  add_metric("fabricscope_node_fault", "Confidence of an open finding that names this node", nodes,
             metrics);
  add_metric("fabricscope_fault_capacity_left_ratio",
             "The share of its capacity that the narrowest node keeps without it", capacities,
             metrics);
  add_metric("fabricscope_fault_cut_off_endpoints", "The endpoints that are cut off without it",
             cut_off_counts, metrics);
  add_metric("fabricscope_fault_slowdown_ratio",
             "The workload's simulated time with it, over that without", slowdowns, metrics);
}

}  // namespace

std::vector<hw::Metric> monitoring_metrics(const MonitoringState& state) {
  std::vector<hw::Metric> metrics;
  const auto add = [&](const char* name, const char* help, auto value) {
    metrics.push_back({name, help, {{{}, static_cast<double>(value)}}});
  };
  const Diagnosis& diagnosis = state.diagnosis;
  add("fabricscope_rounds_total", "Finished probe rounds", state.round + 1.0);
  add("fabricscope_packets_total", "Probe requests and replies", diagnosis.packet_count);
  add("fabricscope_last_round_timestamp_seconds", "When the latest round finished",
      std::chrono::duration<double>(state.time.time_since_epoch()).count());
  add("fabricscope_round_duration_seconds", "How long the latest round took",
      to_ns(state.round_length) / 1e9);
  add("fabricscope_round_interval_seconds", "How long a round is meant to take",
      to_ns(state.round_interval) / 1e9);
  add("fabricscope_overrun_rounds_total", "Rounds that took over 1.5 intervals",
      state.overrun_count);
  add("fabricscope_wiring_changes_total", "Changes of the wiring that were followed",
      state.change_count);
  add("fabricscope_links", "Links of the known wiring", diagnosis.links.size());
  add("fabricscope_unwatched_links", "Links on which a fault could go unseen",
      diagnosis.unwatched.size());
  Series notes;
  for (const Note& note : diagnosis.notes) notes[{{"kind", note.kind}}] = 1;
  add_metric("fabricscope_note", "The diagnosis has a note of this kind", notes, metrics);
  add("fabricscope_open_findings", "Findings that have not cleared", state.findings.size());
  if (state.switch_port_count)
    add("fabricscope_switch_ports_read", "Switch ports whose counters are read",
        *state.switch_port_count);
  metrics.push_back({"fabricscope_agent_up", "Whether the host's agent answers"});
  for (std::size_t host = 0; host < state.hosts.size(); ++host)
    metrics.back().samples.push_back(
        {{{"host", state.hosts[host].name}}, state.agents_up[host] ? 1.0 : 0.0});
  add_link_metrics(state, metrics);
  add_fault_metrics(state, metrics);
  return metrics;
}

}  // namespace fabricscope
