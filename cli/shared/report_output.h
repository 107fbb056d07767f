#pragma once

#include <string>

#include "analysis/report/report.h"
#include "model/basics/log.h"

namespace fabricscope {

/// Writes the report of the results that a command has just saved, and says where it is.
inline void publish_report(const std::string& directory, ReportKind kind) {
  log_info("Report: " + write_report(directory, kind));
}

}  // namespace fabricscope
