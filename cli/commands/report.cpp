#include "analysis/report/report.h"

#include <fmt/core.h>

#include "cli/framework/command.h"
#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/json_writer.h"
#include "topologies/routing/plan_routes.h"

namespace fabricscope {
namespace {

struct ReportArguments {
  std::string directory;
  std::optional<std::string> kind;
  bool json = false;
};

ReportKind choose_report_kind(const ReportArguments& arguments) {
  const std::vector<ReportKind> found = find_results(arguments.directory);
  std::vector<std::string> names;
  for (const ReportKind kind : found) {
    names.emplace_back(report_kind_names[static_cast<std::size_t>(kind)]);
    if (arguments.kind ? names.back() == *arguments.kind : found.size() == 1) return kind;
  }
  throw InputError(fmt::format("{}: holds the results of {}; choose with --kind {}",
                               arguments.directory, join(names, " and "), join(names, "|")));
}

ExitCode rebuild_report(const ReportArguments& arguments) {
  restore_results(arguments.directory);
  const ReportKind kind = choose_report_kind(arguments);
  const std::string path = write_report({arguments.directory, routes_of}, kind);
  if (!arguments.json) {
    print(fmt::format("Report: {}\n", path));
    return ExitCode::done;
  }
  print(json_object([&](JsonWriter& json) {
    json.field("kind", report_kind_names[static_cast<std::size_t>(kind)]);
    json.field("report", path);
  }));
  return ExitCode::done;
}

}  // namespace

void add_report_command(Command& root) {
  Command command = root.subcommand("report", "Rebuild the HTML report from a folder of results");
  auto& arguments = command.state<ReportArguments>();
  command.text("DIR", arguments.directory, "Where a command left its results").required();
  command.text("--kind", arguments.kind, "Whose results to show, where the folder holds several")
      .choices({report_kind_names.begin(), report_kind_names.end()});
  command.json_flag(arguments.json);
  command.action([&arguments] { return rebuild_report(arguments); });
}

}  // namespace fabricscope
