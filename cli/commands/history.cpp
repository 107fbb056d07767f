#include "analysis/history/history.h"

#include <fmt/core.h>

#include "analysis/diagnosis/wording.h"
#include "cli/framework/command.h"
#include "model/basics/printable.h"
#include "model/basics/text.h"
#include "model/io/counter_file.h"
#include "model/io/diagnosis_file.h"
#include "model/io/measurement_file.h"
#include "model/io/recording.h"

namespace fabricscope {
namespace {

struct HistoryArguments {
  std::string file;
  std::optional<std::string> output;
  std::uint32_t round_count = 1000;
  bool json = false;
};

void export_rounds(const StoredRounds& stored, const std::string& directory) {
  CsvWriter measurements = measurement_table();
  CsvWriter counters = counter_table();
  for (const RoundRecord& record : stored.rounds) {
    write_measurements(measurements, record.measurements);
    write_counters(counters, *stored.plan.topology, record.counters);
  }
  const RunResultFiles results =
      recording_files(stored.plan, nullptr, measurements.take(), counters.take());
  ResultFolder folder(directory);
  for (const ResultFile& file : results.files) folder.stage(file);
  folder.commit();
}

ExitCode show_history(const HistoryArguments& arguments) {
  if (arguments.output) check_result_folder(*arguments.output, recording_file_names());
  const History history(arguments.file, History::Access::read);
  const HistorySpan span = history.span();
  if (span.round_count == 0) throw InputError(arguments.file + ": no round has finished yet");
  const std::vector<Finding> findings = history.findings();
  const std::vector<WiringChange> changes = history.changes();
  if (arguments.output)
    export_rounds(history.latest_rounds(arguments.round_count), *arguments.output);
  if (arguments.json) {
    print(json_object([&](JsonWriter& json) {
      json.field("round_count", span.round_count);
      json.field("first_round", span.first_round);
      json.field("last_round", span.last_round);
      json.field("first_time_ns", span.first_time);
      json.field("last_time_ns", span.last_time);
      json.key("findings").objects(findings, [&](const Finding& finding) {
        write_finding_members(json, finding);
      });
      json.key("changes").objects(
          changes, [&](const WiringChange& change) { write_change_members(json, change); });
    }));
    return ExitCode::done;
  }
  print(fmt::format("Rounds {} to {} are stored, with {}.\n", span.first_round, span.last_round,
                    count_of(findings.size(), "finding")));
  for (const Finding& finding : findings) print("\n" + describe(finding));
  if (!changes.empty()) print("\nChanges of the wiring\n");
  for (const WiringChange& change : changes)
    print(fmt::format("  round {}: {}\n", change.round, printable(change.summary)));
  return ExitCode::done;
}

}  // namespace

void add_history_command(Command& root) {
  Command command =
      root.subcommand("history", "Show the findings of a monitoring run, and export its rounds");
  auto& arguments = command.state<HistoryArguments>();
  command.text("FILE", arguments.file, "The history, which a run may still be writing").required();
  const Option output =
      command.text("-o,--output", arguments.output, "A folder for the files that diagnose replays")
          .shown_as("DIR");
  command.integer("--rounds", arguments.round_count, 1, 1'000'000, "The latest rounds to export")
      .needs(output);
  command.json_flag(arguments.json);
  command.action([&arguments] { return show_history(arguments); });
}

}  // namespace fabricscope
