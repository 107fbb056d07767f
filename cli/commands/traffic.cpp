#include "cli/shared/fabric_option.h"
#include "cli/shared/library_option.h"
#include "cli/shared/network_flags.h"
#include "cli/shared/report_output.h"
#include "model/basics/log.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "scenarios/traffic/traffic_files.h"
#include "sim/faults/fault_file.h"
#include "sim/traffic/frame_text.h"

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
  std::optional<std::string> directory;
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
  if (!arguments.traced_links.empty() && !arguments.trace_out && !arguments.directory)
    throw InputError("--trace-link needs --trace-out FILE or -o DIR for its results");
  if (!arguments.traced_links.empty() && options.network.model != ModelKind::frame)
    throw InputError("--trace-link follows a queue, which only frames have; add --model frame");
  if (arguments.trace_out) check_writable_file(*arguments.trace_out);
  return options;
}

TrafficStudy traffic_study(const TrafficArguments& arguments, const Topology& topology) {
  TrafficStudy study{arguments.request,
                     arguments.library.over(),
                     traffic_options(arguments, topology),
                     arguments.seed_count,
                     arguments.max_bytes,
                     arguments.step_factor,
                     arguments.directory.has_value()};
  if (arguments.start_unit)
    study.request.start_unit =
        arguments.start_unit == "ps" ? StartUnit::picoseconds : StartUnit::microseconds;
  return study;
}

ExitCode run_traffic(const TrafficArguments& arguments) {
  if (arguments.directory) {
    std::vector<std::string> inputs = arguments.request.workload_files;
    inputs.insert(inputs.end(), {arguments.fabric.fabric, arguments.request.flows_file.value_or(""),
                                 arguments.faults_file.value_or("")});
    check_results(*arguments.directory, traffic_file_names(), inputs);
  }
  const Fabric fabric = load_fabric(arguments.fabric);
  const TrafficStudy study = traffic_study(arguments, *fabric.topology);
  const TimedTraffic timed = time_traffic(fabric, study);
  const TrafficReport report = timed.report();
  if (arguments.flows_out) write_file(*arguments.flows_out, flow_records_csv(report));
  if (arguments.trace_out)
    write_file(*arguments.trace_out, port_samples_csv(timed.result.port_samples, report.topology));
  if (arguments.directory)
    publish_results(*arguments.directory, ReportKind::traffic,
                    traffic_files(arguments.fabric.fabric, study, timed));
  if (arguments.json)
    print(json_object([&](JsonWriter& json) { timed.write_members(json); }));
  else
    print(arguments.max_bytes ? sweep_text(timed.sweep, report) : traffic_text(report));
  for (const std::string& warning : timed.result.warnings) log_warning(warning);
  if (timed.result.completion) return ExitCode::done;
  log_error(unfinished_summary(report));
  return ExitCode::run_failed;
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
  const Option links = command
                           .texts("--trace-link", arguments.traced_links,
                                  "A link whose queues, pauses and rates to follow; repeatable")
                           .shown_as("NAME")
                           .excludes(sweep);
  command.text("--trace-out", arguments.trace_out, "Where to write them, as CSV")
      .shown_as("FILE")
      .needs(links);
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
  command.text("-o,--output", arguments.directory, "A folder for the results and their report")
      .shown_as("DIR");
  add_trace_options(command, arguments, sweep);
  arguments.network.add_to(command);
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_traffic(arguments); });
}

}  // namespace fabricscope
