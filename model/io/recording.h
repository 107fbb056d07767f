#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/io/result_folder.h"
#include "model/io/run_id.h"
#include "model/probing/coverage.h"
#include "model/probing/round_record.h"

namespace fabricscope {

/// The rounds of a run, as plan.json, measurements.csv and counters.csv hold them.
struct Recording {
  Plan plan;
  std::vector<Measurement> measurements;
  std::vector<CounterRecord> counters;
  /// The measurements' own. Empty where they have none.
  std::string run_id;
  /// To check further files against these.
  SameRun same_run;
};

/// Throws InputError, also for files of different runs.
Recording read_recording(const std::string& plan_path, const std::string& measurements_path,
                         const std::optional<std::string>& counters_path);

std::vector<std::string> recording_file_names();

/// The files of a recording, from the text of its two tables.
RunResultFiles recording_files(const Plan& plan, const Coverage* coverage,
                               std::string_view measurements, std::string_view counters);

}  // namespace fabricscope
