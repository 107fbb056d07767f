#include <fmt/core.h>

#include <algorithm>

#include "cli/framework/command.h"
#include "cli/shared/cabling_options.h"
#include "cli/shared/fabric_option.h"
#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/text_table.h"
#include "model/io/topology_file.h"
#include "scenarios/discover/discover_fabric.h"
#include "scenarios/live/connect.h"
#include "topologies/generators/generate.h"

namespace fabricscope {
namespace {

constexpr std::size_t max_printed_difference_count = 50;

struct DiscoverArguments {
  FabricSource source;
  std::optional<std::string> cluster;
  std::string backend;
  std::optional<std::string> output;
  CablingOptions cabling;
  DiscoveryOptions discovery;
  SimOptions simulation;
  bool one_address = false;
  bool fail_on_difference = false;
  bool json = false;
};

DiscoveredFabric survey_as_asked(const DiscoverArguments& arguments) {
  const CablingRecords records = arguments.cabling.read();
  if (arguments.cluster && arguments.source.hccl_topo)
    throw InputError("--hccl-topo belongs to a simulated FABRIC; did you mean --expect-hccl-topo?");
  if (arguments.cluster)
    return survey_fabric(*connect_cluster(*arguments.cluster, arguments.backend),
                         arguments.discovery, records);
  if (arguments.source.fabric.empty())
    throw InputError("give a FABRIC to discover in simulation, or --cluster FILE for a real one");
  SimOptions options = arguments.simulation;
  if (arguments.one_address) options.tracing.addressing = SwitchAddressing::per_switch;
  return survey_simulated(load_fabric(arguments.source), options, arguments.discovery, records);
}

std::int64_t bundled_link_count(const Topology& topology) {
  return std::ranges::count_if(topology.data().links,
                               [](const Link& link) { return !link.bundle.empty(); });
}

std::string discovery_json(const DiscoveredFabric& result) {
  const Topology& topology = *result.fabric.topology;
  const Family& family = topology.data().family;
  return json_object([&](JsonWriter& json) {
    json.field("kind", family.kind);
    if (family.kind != Family().kind) json.field("spec", spec_text(family));
    json.field("endpoint_count", topology.endpoints().size());
    json.field("switch_count", topology.switch_count());
    json.field("link_count", topology.link_count());
    json.field("unverified_count", bundled_link_count(topology));
    json.field("trace_count", result.trace_count);
    json.field("complete", result.complete);
    json.field("warnings", result.warnings);
    write_differences(json.key("differences"), result.differences);
  });
}

std::string discovery_text(const DiscoveredFabric& result, const DiscoverArguments& arguments) {
  const Topology& topology = *result.fabric.topology;
  const std::int64_t bundled_count = bundled_link_count(topology);
  std::vector<std::vector<std::string>> rows{
      {"Fabric", spec_text(topology.data().family)},
      {"Found",
       fmt::format("{}, {}, {}{}", count_of(topology.endpoints().size(), "endpoint"),
                   count_of(topology.switch_count(), "switch", "switches"),
                   count_of(topology.link_count(), "link"),
                   bundled_count > 0 ? fmt::format(" ({} unverified)", bundled_count) : "")},
      {"Traces",
       fmt::format("{}{}, {:.1f} a link", result.trace_count, arguments.cluster ? "" : " simulated",
                   static_cast<double>(result.trace_count) / topology.link_count())},
      {"Complete", result.complete
                       ? fmt::format("yes, at confidence {}", arguments.discovery.confidence)
                       : "no: see the warnings"}};
  if (arguments.cabling.expect)
    rows.push_back({"Cabling", result.differences.empty()
                                   ? "as expected"
                                   : count_of(result.differences.size(), "difference")});
  std::string text = format_table(rows);
  const std::size_t shown_count = std::min(result.differences.size(), max_printed_difference_count);
  for (std::size_t i = 0; i < shown_count; ++i) text += describe(result.differences[i]) + "\n";
  if (shown_count < result.differences.size())
    text +=
        fmt::format("and {} more, which --json lists\n", result.differences.size() - shown_count);
  return text;
}

ExitCode run_discover(const DiscoverArguments& arguments) {
  const DiscoveredFabric result = survey_as_asked(arguments);
  if (arguments.output) write_file(*arguments.output, topology_json(*result.fabric.topology));
  print(arguments.json ? discovery_json(result) : discovery_text(result, arguments));
  return arguments.fail_on_difference && !result.differences.empty() ? ExitCode::check_failed
                                                                     : ExitCode::done;
}

void add_tracing_experiments(Command& command, DiscoverArguments& arguments, Option cluster) {
  TracingOptions& tracing = arguments.simulation.tracing;
  for (Option option :
       {command.number("--silent-hops", tracing.answer_loss_rate, 0, 1,
                       "Simulated: the chance that a hop does not answer"),
        command.number("--silent-switches", tracing.silent_switch_fraction, 0, 1,
                       "Simulated: the share of switches that never answer"),
        command.number("--answers-per-second", tracing.answers_per_second, 1, 1e9,
                       "Simulated: each switch's ICMP rate limit"),
        command.flag("--one-address-switches", arguments.one_address,
                     "Simulated: each switch answers from one address on all ports"),
        command.integer("--source-ports", arguments.simulation.source_port_count, 1,
                        source_port_count, "Simulated: how many source ports an interface has")})
    option.excludes(cluster);
}

}  // namespace

void add_discover_command(Command& root) {
  Command command = root.subcommand("discover", "Find a fabric's wiring by tracing");
  auto& arguments = command.state<DiscoverArguments>();
  const Option fabric = add_fabric_option(command, arguments.source);
  const Option cluster =
      command.text("--cluster", arguments.cluster, "Discover the real cluster of this file")
          .shown_as("FILE")
          .excludes(fabric);
  command.text("--backend", arguments.backend, "The cluster's transport (default: as in its file)")
      .choices({"verbs", "udp", "ascend"})
      .needs(cluster);
  command.text("-o,--output", arguments.output, "Write the topology file").shown_as("FILE");
  const Option expect = arguments.cabling.add_to(command);
  command
      .flag("--fail-on-difference", arguments.fail_on_difference,
            "Exit 1 if the wiring differs from the expected fabric")
      .needs(expect);
  command.number("--confidence", arguments.discovery.confidence, 0.5, 0.999999999,
                 "How sure to be that no next hop was missed");
  command.integer("--max-traces", arguments.discovery.max_trace_count, 1, INT64_MAX,
                  "Stop after this many traces");
  add_tracing_experiments(command, arguments, cluster);
  command.seed(arguments.discovery.seed);
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_discover(arguments); });
}

}  // namespace fabricscope
