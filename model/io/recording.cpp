#include "model/io/recording.h"

#include <fmt/core.h>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/counter_file.h"
#include "model/io/measurement_file.h"
#include "model/io/plan_file.h"

namespace fabricscope {

Recording read_recording(const std::string& plan_path, const std::string& measurements_path,
                         const std::optional<std::string>& counters_path) {
  refuse_unfinished_results(plan_path);
  refuse_unfinished_results(measurements_path);
  Recording recording;
  SameRun& same_run = recording.same_run;
  recording.plan = read_plan(plan_path, &same_run);
  const bool plan_has_id = !same_run.id().empty();
  recording.measurements =
      read_measurements(read_text_file(measurements_path), recording.plan, &same_run);
  if (same_run.is_in_table()) recording.run_id = same_run.id();
  if (!plan_has_id && !recording.run_id.empty())
    log_warning(fmt::format(
        "{} is from run {}, but {} from no run, so its probes may be others; prefer the plan.json "
        "that was written with the measurements",
        measurements_path, quote(recording.run_id), plan_path));
  if (counters_path)
    recording.counters =
        read_counters(read_text_file(*counters_path), *recording.plan.topology, &same_run);
  return recording;
}

std::vector<std::string> recording_file_names() {
  return {"plan.json", "measurements.csv", "counters.csv"};
}

RunResultFiles recording_files(const Plan& plan, const Coverage* coverage,
                               std::string_view measurements, std::string_view counters) {
  std::string json = plan_json(plan, coverage);
  // Without the coverage before it, so that a history exports a run under the id that it had.
  const std::string_view probed = std::string_view(json).substr(json.find("\n  \"topology\":"));
  RunResultFiles result{make_run_id({probed, measurements, counters})};
  const std::vector<std::string> names = recording_file_names();
  result.add_json(names[0], std::move(json));
  result.files.push_back({names[1], csv_with_run_id(measurements, result.run_id)});
  result.files.push_back({names[2], csv_with_run_id(counters, result.run_id)});
  return result;
}

}  // namespace fabricscope
