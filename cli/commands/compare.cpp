#include <algorithm>

#include "cli/shared/library_option.h"
#include "cli/shared/network_flags.h"
#include "cli/shared/report_output.h"
#include "model/basics/log.h"
#include "model/io/run_id.h"
#include "scenarios/compare/comparison_text.h"
#include "scenarios/process_pool.h"

namespace fabricscope {
namespace {

struct CompareArguments {
  std::vector<std::string> fabrics;
  std::optional<std::string> hccl_topo;
  std::optional<std::string> study_file;
  std::vector<std::string> sweeps;
  std::optional<double> injection_gbps;
  std::optional<std::string> workload_file;
  std::optional<std::string> prices_file;
  std::optional<std::uint64_t> all_to_all_bytes;
  std::optional<std::uint64_t> all_reduce_bytes;
  std::optional<Algorithm> algorithm;
  LibraryFlags library;
  std::optional<std::uint32_t> seed_count;
  std::optional<std::uint64_t> seed;
  std::optional<double> failed_fraction;
  std::optional<std::uint32_t> draw_count;
  std::optional<std::uint64_t> model_check_bytes;
  std::vector<std::string> skipped;
  NetworkFlags network;
  std::optional<unsigned> job_count;
  std::optional<std::string> directory;
  std::optional<std::string> csv_file;
  bool json = false;
};

void add_named_fabrics(const CompareArguments& arguments, Study& study) {
  const auto file_count = std::ranges::count(arguments.fabrics, false, is_spec);
  if (arguments.hccl_topo && file_count != 1)
    throw InputError(
        "--hccl-topo goes with exactly one rank table; name several in a --study file");
  for (const std::string& fabric : arguments.fabrics)
    study.candidates.push_back(
        {fabric, {fabric, is_spec(fabric) ? std::nullopt : arguments.hccl_topo}});
  for (const std::string& sweep : arguments.sweeps) sweep_candidates(study.candidates, sweep);
}

/// Options on the command line replace those of a study file.
Study requested_study(const CompareArguments& arguments) {
  Study study = arguments.study_file ? read_study(JsonValue::read(*arguments.study_file)) : Study();
  add_named_fabrics(arguments, study);
  if (arguments.injection_gbps) study.injection_gbps = arguments.injection_gbps;
  if (arguments.workload_file) study.workload_file = arguments.workload_file;
  if (arguments.prices_file)
    study.prices = read_price_list(JsonValue::read(*arguments.prices_file));
  study.all_to_all_bytes = arguments.all_to_all_bytes.value_or(study.all_to_all_bytes);
  study.all_reduce_bytes = arguments.all_reduce_bytes.value_or(study.all_reduce_bytes);
  study.algorithm = arguments.algorithm.value_or(study.algorithm);
  study.library = arguments.library.over(study.library);
  if (arguments.seed_count) study.seed_count = arguments.seed_count;
  study.seed = arguments.seed.value_or(study.seed);
  study.failed_fraction = arguments.failed_fraction.value_or(study.failed_fraction);
  if (arguments.draw_count) study.draw_count = arguments.draw_count;
  if (arguments.model_check_bytes) study.model_check_bytes = arguments.model_check_bytes;
  const auto parts = study_part_names();
  for (const std::string& part : arguments.skipped)
    study.skipped.insert(static_cast<StudyPart>(std::ranges::find(parts, part) - parts.begin()));
  if (arguments.draw_count && !study.includes(StudyPart::failures))
    throw InputError("--draw-count has no effect where failures are skipped; drop one of the two");
  if (arguments.model_check_bytes && !study.checks_models())
    throw InputError(
        "--model-check-bytes has no effect where all-to-all or model-check is skipped; drop one of "
        "the two");
  study.network = arguments.network.options();
  study.is_detailed = arguments.json || arguments.directory;
  return study;
}

void check_comparison_folder(const std::string& directory, const CompareArguments& arguments,
                             const Study& study) {
  std::vector<std::string> names{"compare.json", "compare.csv"};
  std::vector<std::string> inputs{arguments.study_file.value_or("")};
  for (std::size_t row = 0; row < study.candidates.size(); ++row) {
    names.push_back(fabric_file_name(row));
    inputs.push_back(study.candidates[row].source.fabric);
  }
  check_results(directory, names, inputs);
}

/// Returns the text of compare.json. Empties the rows' fabric files, which may be large.
std::string publish_comparison(const std::string& directory, const Study& study,
                               Comparison& comparison) {
  const std::string json = comparison_json(study, comparison);
  RunResultFiles results{make_run_id({json})};
  for (const Comparison::Row& row : comparison.rows)
    results.run_id = make_run_id({results.run_id, row.fabric_file});
  results.add_json("compare.json", json);
  results.files.push_back({"compare.csv", comparison_csv(comparison)});
  for (std::size_t row = 0; row < comparison.rows.size(); ++row)
    results.add_json(fabric_file_name(row), std::move(comparison.rows[row].fabric_file));
  publish_results(directory, ReportKind::compare, std::move(results.files),
                  fabric_files_in(directory));
  return json_with_run_id(json, results.run_id);
}

ExitCode run_compare(const CompareArguments& arguments) {
  const Study study = requested_study(arguments);
  const std::optional<std::string>& directory = arguments.directory;
  if (directory) check_comparison_folder(*directory, arguments, study);
  Comparison comparison = compare_fabrics(
      study, arguments.job_count.value_or(available_core_count()), directory.has_value());
  const std::string json = directory ? publish_comparison(*directory, study, comparison)
                                     : comparison_json(study, comparison);
  if (arguments.csv_file) write_file(*arguments.csv_file, comparison_csv(comparison));
  print(arguments.json ? json : comparison_text(study, comparison));
  for (const std::string& warning : comparison.warnings) log_warning(warning);
  const auto lacks_workload = [](const Comparison::Row& row) {
    return row.values.find("phases") && !row.values.find("workload_ns");
  };
  if (std::ranges::none_of(comparison.rows, lacks_workload)) return ExitCode::done;
  log_error("the workload cannot finish on every fabric; the notes say why");
  return ExitCode::run_failed;
}

}  // namespace

void add_compare_command(Command& root) {
  Command command = root.subcommand("compare", "Compare fabrics by cost, bandwidth and robustness");
  auto& arguments = command.state<CompareArguments>();
  command.texts("FABRIC", arguments.fabrics, "Specs such as torus:dims=4x4x4, or files");
  command.text("--hccl-topo", arguments.hccl_topo, "The topology file of an HCCL rank table")
      .shown_as("FILE");
  command.text("--study", arguments.study_file, "Named fabrics and settings from a file")
      .shown_as("FILE");
  command
      .texts("--sweep", arguments.sweeps, "A row for each value of a key of the specs; repeatable")
      .shown_as("KEY=A,B");
  command.number("--injection-gbps", arguments.injection_gbps, 1e-3, 1e6,
                 "Scale link rates so that every endpoint can send this much");
  command.text("--workload", arguments.workload_file, "Also time this workload").shown_as("FILE");
  command.text("--prices", arguments.prices_file, "A price list in place of the assumed one")
      .shown_as("FILE");
  add_size_option(command, "--all-to-all-bytes", arguments.all_to_all_bytes,
                  "For each pair (default 1MB)");
  add_size_option(command, "--all-reduce-bytes", arguments.all_reduce_bytes,
                  "The buffer (default 1GiB)");
  command
      .parsed(
          "--algorithm",
          [&arguments](const std::string& name) { arguments.algorithm = algorithm_named(name); },
          "That of the all-reduce, as in 'traffic' (default auto)")
      .shown_as("NAME");
  arguments.library.add_to(command);
  command.integer("--seed-count", arguments.seed_count, 1, max_seed_count,
                  "The ECMP hash seeds to try (default 5, and fewer on a very large fabric)");
  command.seed(arguments.seed);
  command.number("--failed-fraction", arguments.failed_fraction, 1e-9, 0.5,
                 "The share of links that fail for the slowdown (default 0.01)");
  command.integer(
      "--draw-count", arguments.draw_count, 1, max_seed_count,
      "The random sets of failed links to try (default 5, and fewer on a large fabric)");
  add_size_option(
      command, "--model-check-bytes", arguments.model_check_bytes,
      "For each pair, in the all-to-all that runs in both models (default: what is quick)");
  const auto parts = study_part_names();
  command.texts("--skip", arguments.skipped, "Leave a part out; repeatable")
      .choices({parts.begin(), parts.end()});
  arguments.network.add_to(command);
  command.integer("-j,--jobs", arguments.job_count, 1, 1024,
                  "Fabrics to measure at once (default: all cores)");
  command
      .text("-o,--output", arguments.directory, "Write the results and their report to this folder")
      .shown_as("DIR");
  command.text("--csv", arguments.csv_file, "Write the table as CSV").shown_as("FILE");
  command.json_flag(arguments.json);
  command.action([&arguments] { return run_compare(arguments); });
}

}  // namespace fabricscope
