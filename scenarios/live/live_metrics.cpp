#include "scenarios/live/live_metrics.h"

#include <map>

namespace fabricscope {
namespace {

void add_link_metrics(const MonitoringState& state, std::vector<hw::Metric>& metrics) {
  hw::Metric delay{"fabricscope_link_delay_seconds", "Estimated one-way delay, where determined"};
  hw::Metric baseline{"fabricscope_link_baseline_delay_seconds",
                      "Mean one-way delay over the last day, leaving out faults"};
  hw::Metric loss{"fabricscope_link_loss_ratio", "Estimated loss of the worse direction"};
  for (LinkId id = 0; id < state.diagnosis.links.size(); ++id) {
    const LinkEstimate& link = state.diagnosis.links[id];
    const auto add = [&](hw::Metric& metric, const std::optional<double>& value, double unit) {
      if (value) metric.samples.push_back({{{"link", link.name}}, *value * unit});
    };
    add(delay, link.delay_ns, 1e-9);
    add(loss, link.loss_rate, 1);
    if (id < state.baseline_delays_ns.size()) add(baseline, state.baseline_delays_ns[id], 1e-9);
  }
  metrics.insert(metrics.end(), {std::move(delay), std::move(baseline), std::move(loss)});
}

std::string end_label(const CableEnd& end) {
  return end.port.empty() ? end.node : end.node + " port " + end.port;
}

void add_fault_metrics(std::span<const Finding> findings, std::vector<hw::Metric>& metrics) {
  // Prometheus refuses a scrape in which two series have the same labels.
  using Confidences = std::map<decltype(hw::MetricSample::labels), double>;
  Confidences links;
  Confidences nodes;
  double open_count = 0;
  for (const Finding& finding : findings) {
    if (!finding.open) continue;
    ++open_count;
    const std::string kind(name_of(finding.kind));
    if (finding.links.empty()) nodes[{{"node", finding.node}, {"kind", kind}}] = finding.confidence;
    for (const Cable& cable : finding.cables)
      links[{{"link", cable.link},
             {"kind", kind},
             {"a", end_label(cable.a)},
             {"b", end_label(cable.b)}}] = finding.confidence;
  }
  const auto add = [&](const char* name, const char* help, const Confidences& confidences) {
    metrics.push_back({name, help});
    for (const auto& [labels, value] : confidences)
      metrics.back().samples.push_back({labels, value});
  };
  add("fabricscope_link_fault", "Confidence of an open finding that names this link", links);
  add("fabricscope_node_fault", "Confidence of an open finding that names this node", nodes);
  metrics.push_back(
      {"fabricscope_open_findings", "Findings that have not cleared", {{{}, open_count}}});
}

}  // namespace

std::vector<hw::Metric> monitoring_metrics(const MonitoringState& state) {
  std::vector<hw::Metric> metrics{
      {"fabricscope_rounds_total", "Finished probe rounds", {{{}, state.round + 1.0}}},
      {"fabricscope_packets_total",
       "Probe requests and replies",
       {{{}, static_cast<double>(state.diagnosis.packet_count)}}},
      {"fabricscope_last_round_timestamp_seconds",
       "When the latest round finished",
       {{{}, std::chrono::duration<double>(state.time.time_since_epoch()).count()}}},
      {"fabricscope_agent_up", "Whether the host's agent answers"}};
  for (std::size_t host = 0; host < state.hosts.size(); ++host)
    metrics.back().samples.push_back(
        {{{"host", state.hosts[host].name}}, state.agents_up[host] ? 1.0 : 0.0});
  add_link_metrics(state, metrics);
  add_fault_metrics(state.findings, metrics);
  return metrics;
}

}  // namespace fabricscope
