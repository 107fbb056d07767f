#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/io/csv.h"
#include "model/io/run_id.h"
#include "model/probing/plan.h"
#include "model/probing/probe.h"

namespace fabricscope {

std::string_view name_of(ProbeStatus status);

/// An empty measurements.csv, to which write_measurements adds rows.
CsvWriter measurement_table();
void write_measurements(CsvWriter& table, std::span<const Measurement> measurements);

/// The rows by ascending round, otherwise in the file's order. Throws InputError for a probe that
/// the plan lacks, for impossible counts and for a table with no rows.
std::vector<Measurement> read_measurements(const TextFile& file, const Plan& plan,
                                           SameRun* same_run = nullptr);

}  // namespace fabricscope
