#pragma once

#include <string>

#include "analysis/report/live_report.h"
#include "analysis/report/page.h"
#include "analysis/report/report.h"

namespace fabricscope::report {

/// Each reads one command's result files from a folder, and throws InputError for a bad one.
Page run_page(const ReportSource& source);
Page coverage_page(const ReportSource& source);
Page compare_page(const ReportSource& source);
Page campaign_page(const ReportSource& source);
Page traffic_page(const ReportSource& source);
Page calibration_page(const ReportSource& source);

Page live_page(StoredRounds stored, Diagnosis diagnosis, const std::string& run_json,
               const LiveState& state, RouteFinder routes_of);

}  // namespace fabricscope::report
