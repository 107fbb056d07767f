#include <fmt/core.h>

#include <algorithm>

#include "cli/shared/fabric_option.h"
#include "cli/shared/library_option.h"
#include "cli/shared/network_flags.h"
#include "cli/shared/report_output.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "scenarios/calibrate/calibration_text.h"
#include "topologies/hardware/hardware.h"

namespace fabricscope {
namespace {

struct CalibrateArguments {
  FabricSource fabric;
  std::vector<std::string> logs;
  std::optional<Pattern> pattern;
  std::uint64_t min_bytes = 1;
  std::optional<std::string> output;
  std::optional<std::string> report;
  LibraryFlags library;
  std::uint64_t seed = 1;
  bool json = false;
};

NcclLog read_logs(const CalibrateArguments& arguments) {
  NcclLog all;
  for (const std::string& path : arguments.logs) {
    NcclLog log = read_nccl_log(read_text_file(path), arguments.pattern);
    std::ranges::move(log.warnings, std::back_inserter(all.warnings));
    for (NcclTest& test : log.tests) {
      std::erase_if(test.rows,
                    [&](const auto& row) { return row.size_bytes < arguments.min_bytes; });
      if (!test.rows.empty()) all.tests.push_back(std::move(test));
    }
  }
  if (all.tests.empty())
    throw InputError("no row of the logs is left to use; " +
                     (all.warnings.empty() ? "check --pattern and --min-bytes" : all.warnings[0]));
  return all;
}

ExitCode run_calibrate(const CalibrateArguments& arguments) {
  if (arguments.output) check_writable_file(*arguments.output);
  if (arguments.report)
    check_results(*arguments.report, {"calibration.json"},
                  {arguments.fabric.fabric, arguments.output.value_or(""),
                   arguments.library.name.value_or("")});
  NcclLog log = read_logs(arguments);
  const Fabric fabric = load_fabric(arguments.fabric);
  std::ranges::move(switch_warnings(*fabric.topology), std::back_inserter(log.warnings));
  const MeasuredCluster cluster(fabric, std::move(log.tests), arguments.seed);
  CalibrationReport report{.fabric = arguments.fabric.fabric,
                           .library = arguments.library.over(),
                           .is_fitted = !arguments.library.name,
                           .warnings = std::move(log.warnings)};
  report.warnings.insert(report.warnings.end(), cluster.warnings().begin(),
                         cluster.warnings().end());
  if (report.is_fitted) {
    auto [settings, unseen_keys] = cluster.fit(report.library.qp_count);
    report.library.name = arguments.output.value_or("fitted");
    report.library.nccl = settings;
    report.unseen_keys = std::move(unseen_keys);
    if (!report.unseen_keys.empty())
      report.warnings.push_back(fmt::format(
          "these logs say nothing of {}, which keep NCCL's own guesses; add runs of other sizes, "
          "patterns or server counts",
          join(report.unseen_keys, ", ")));
  }
  report.rows = cluster.replay(report.library);
  if (arguments.output)
    write_file(
        *arguments.output,
        library_file_text(report.library.nccl.value(),
                          fmt::format("Fitted to {} on {}, with a median error of {}",
                                      count_of(report.rows.size(), "row"), arguments.fabric.fabric,
                                      format_percent(median_error(report.rows)))));
  if (arguments.report)
    publish_results(*arguments.report, ReportKind::calibrate,
                    {{"calibration.json", calibration_json(report)}});
  print(arguments.json ? calibration_json(report) : calibration_text(report));
  for (const std::string& warning : report.warnings) log_warning(warning);
  return ExitCode::done;
}

}  // namespace

void add_calibrate_command(Command& root) {
  Command command = root.subcommand("calibrate", "Fit a collective library to nccl-tests logs");
  auto& arguments = command.state<CalibrateArguments>();
  add_fabric_option(command, arguments.fabric).required();
  command.texts("LOG", arguments.logs, "The output of nccl-tests on that fabric").required();
  command
      .parsed(
          "--pattern",
          [&arguments](const std::string& name) { arguments.pattern = pattern_named(name); },
          "The collective of logs that do not say; tables of others are left out")
      .shown_as("NAME");
  add_size_option(command, "--min-bytes", arguments.min_bytes, "Leave out rows below this size");
  const Option output =
      command.text("-o,--output", arguments.output, "Write the library file").shown_as("FILE");
  command
      .text("--library", arguments.library.name,
            "Fit nothing, and hold this library against the logs: ideal, nccl or a file")
      .shown_as("NAME")
      .excludes(output);
  command
      .text("--report", arguments.report,
            "A folder for the rows, and a report of measured against simulated")
      .shown_as("DIR");
  add_qp_count_option(command, arguments.library.qp_count);
  command.seed(arguments.seed);
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_calibrate(arguments); });
}

}  // namespace fabricscope
