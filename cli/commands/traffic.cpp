#include "cli/shared/fabric_option.h"
#include "cli/shared/library_option.h"
#include "cli/shared/network_flags.h"
#include "model/basics/log.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "sim/faults/fault_file.h"
#include "sim/traffic/frame_text.h"
#include "sim/traffic/input/request.h"
#include "sim/traffic/size_sweep.h"
#include "topologies/hardware/hardware.h"

namespace fabricscope {
namespace {

struct TrafficArguments {
  FabricSource fabric;
  TrafficRequest request{.key_prefix = "--"};
  LibraryFlags library;
  std::optional<std::uint32_t> seed_count;
  std::optional<std::string> start_unit;
  std::optional<std::uint64_t> max_bytes;
  std::uint32_t step_factor = 2;
  std::optional<std::string> faults_file;
  std::vector<std::string> failed;
  std::optional<std::string> flows_out;
  std::vector<std::string> traced_links;
  std::optional<std::string> trace_out;
  double trace_interval_us = to_ns(LinkTracing().interval) / 1e3;
  NetworkFlags network;
  bool json = false;
};

TrafficOptions traffic_options(const TrafficArguments& arguments, const Topology& topology) {
  TrafficOptions options{arguments.network.options(), arguments.request.seed};
  if (arguments.faults_file)
    options.faults = read_timed_faults(JsonValue::read(*arguments.faults_file), topology);
  for (const std::string& name : arguments.failed)
    options.faults.push_back(failure_of(name, topology));
  options.records_flows = arguments.flows_out.has_value();
  for (const std::string& name : arguments.traced_links)
    options.tracing.links.push_back(topology.link_named(name));
  sort_unique(options.tracing.links);
  options.tracing.interval = from_ns(arguments.trace_interval_us * 1e3);
  if (arguments.trace_out && options.network.model != ModelKind::frame)
    throw InputError("--trace-link follows a queue, which only frames have; add --model frame");
  if (arguments.trace_out) check_writable_file(*arguments.trace_out);
  return options;
}

ExitCode report_traffic(const TrafficArguments& arguments, const TrafficReport& report,
                        const std::vector<SweepRow>& sweep) {
  if (arguments.flows_out) write_file(*arguments.flows_out, flow_records_csv(report));
  if (arguments.trace_out)
    write_file(*arguments.trace_out, port_samples_csv(report.result.port_samples, report.topology));
  if (arguments.json) {
    print(json_object([&](JsonWriter& json) {
      json.format("fabricscope.traffic");
      write_traffic_members(json, report);
      if (arguments.max_bytes) write_sweep(json.key("sizes"), sweep);
    }));
  } else {
    print(arguments.max_bytes ? sweep_text(sweep, report) : traffic_text(report));
  }
  for (const std::string& warning : report.result.warnings) log_warning(warning);
  if (report.result.completion) return ExitCode::done;
  log_error(unfinished_summary(report));
  return ExitCode::run_failed;
}

ExitCode run_traffic(const TrafficArguments& arguments) {
  const Fabric fabric = load_fabric(arguments.fabric);
  const Topology& topology = *fabric.topology;
  const TrafficOptions options = traffic_options(arguments, topology);
  const std::vector<LinkId> failed = failed_from_start(options.faults, topology);
  TrafficRequest request = arguments.request;
  if (arguments.start_unit)
    request.start_unit =
        arguments.start_unit == "ps" ? StartUnit::picoseconds : StartUnit::microseconds;
  OperationScheduler scheduler(
      {fabric.topology, failed.empty() ? fabric.paths : fabric.paths->without(failed)},
      request.seed, arguments.library.over());

  const std::uint64_t first = request.size_bytes.value_or(1);
  const auto sizes = swept_sizes(first, arguments.max_bytes.value_or(first), arguments.step_factor);
  const std::optional<std::string> of_switches = switch_warning(topology);
  std::vector<SweepRow> sweep;
  for (std::size_t i = 0;; ++i) {
    if (request.size_bytes) request.size_bytes = sizes[i];
    const TrafficProgram program = build_program(request, scheduler);
    TrafficResult result = simulate_traffic(fabric, program, options);
    if (i + 1 == sizes.size()) try_seeds(fabric, program, options, arguments.seed_count, result);
    if (of_switches) result.warnings.push_back(*of_switches);
    const TrafficReport report{topology, program, result, request.pattern.has_value()};
    sweep.push_back(sweep_row(sizes[i], report));
    if (i + 1 == sizes.size() || !result.completion)
      return report_traffic(arguments, report, sweep);
  }
}

std::string listed(std::span<const std::string_view> names) {
  return join(std::vector<std::string>(names.begin(), names.end()), ", ");
}

/// Returns `--bytes`.
Option add_request_options(Command& command, TrafficRequest& request) {
  command
      .parsed(
          "--pattern", [&](const std::string& name) { request.pattern = pattern_named(name); },
          "One of " + listed(pattern_names()))
      .shown_as("NAME");
  const Option bytes = add_size_option(command, "--bytes", request.size_bytes,
                                       "The size of each flow, or of a collective's whole buffer");
  command
      .parsed(
          "--algorithm",
          [&](const std::string& name) { request.algorithm = algorithm_named(name); },
          "For a collective, one of " + listed(algorithm_names()) + " (default auto)")
      .shown_as("NAME");
  command.text("--src", request.src, "The sender of a pair or a broadcast: an endpoint or a rank");
  command.text("--dst", request.dst, "The receiver of a pair or an incast: an endpoint or a rank");
  command
      .text("--flows", request.flows_file,
            "Flows from a CSV table, an htsim .cm file or HPCC's flow file")
      .shown_as("FILE");
  command
      .texts("--workload", request.workload_files,
             "Groups and phases, a model description, SimAI text or a Chakra prefix; repeat it "
             "for several jobs")
      .shown_as("FILE");
  command.integer("--ranks", request.rank_count, 2, max_node_count, "Use only this many ranks");
  command.text("--placement", request.placement,
               "Where ranks run: linear, spread, random, or a file with an endpoint name a line");
  command.integer("--job-count", request.job_count, 1, max_job_count,
                  "Cut the ranks into this many equal jobs that run at once");
  command.seed(request.seed);
  return bytes;
}

void add_trace_options(Command& command, TrafficArguments& arguments, const Option& sweep) {
  Option links = command
                     .texts("--trace-link", arguments.traced_links,
                            "A link whose queues, pauses and rates to follow; repeatable")
                     .shown_as("NAME")
                     .excludes(sweep);
  const Option file =
      command.text("--trace-out", arguments.trace_out, "Where to write them, as CSV")
          .shown_as("FILE")
          .needs(links);
  links.needs(file);
  command
      .number("--trace-interval-us", arguments.trace_interval_us, 0.01, 1e6, "Between their rows")
      .needs(links);
}

}  // namespace

void add_traffic_command(Command& root) {
  Command command = root.subcommand("traffic", "Time flows, collectives or a workload on a fabric");
  auto& arguments = command.state<TrafficArguments>();
  add_fabric_option(command, arguments.fabric).required();
  const Option bytes = add_request_options(command, arguments.request);
  arguments.library.add_to(command);
  command.integer("--seed-count", arguments.seed_count, 1, 1000,
                  "The ECMP hash seeds to try (default 5, and fewer for a large run)");
  command.text("--start-unit", arguments.start_unit, "Of 'start' in an htsim .cm file")
      .choices({"ps", "us"});
  const Option sweep = add_size_option(command, "--max-bytes", arguments.max_bytes,
                                       "Sweep the size from --bytes up to this, as nccl-tests does")
                           .needs(bytes);
  command
      .integer("--step-factor", arguments.step_factor, 2, 1 << 20, "Between the sizes of a sweep")
      .needs(sweep);
  command.text("--faults", arguments.faults_file, "Faults that act while flows run")
      .shown_as("FILE");
  command
      .texts("--fail", arguments.failed, "A link or a node that is down from the start; repeatable")
      .shown_as("NAME");
  command.text("--flows-out", arguments.flows_out, "Write every flow with its finish time and path")
      .shown_as("FILE")
      .excludes(sweep);
  add_trace_options(command, arguments, sweep);
  arguments.network.add_to(command);
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_traffic(arguments); });
}

}  // namespace fabricscope
