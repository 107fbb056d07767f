#pragma once

#include <string>

#include "analysis/report/live_report.h"
#include "analysis/report/page.h"

namespace fabricscope::report {

/// Each reads one command's result files from a folder, and throws InputError for a bad one.
Page run_page(const std::string& directory);
Page coverage_page(const std::string& directory);
Page compare_page(const std::string& directory);
Page campaign_page(const std::string& directory);

Page live_page(StoredRounds stored, Diagnosis diagnosis, const std::string& run_json,
               const LiveState& state);

}  // namespace fabricscope::report
