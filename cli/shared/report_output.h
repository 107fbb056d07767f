#pragma once

#include <string>
#include <vector>

#include "analysis/report/report.h"
#include "model/basics/log.h"
#include "model/io/result_folder.h"
#include "topologies/routing/plan_routes.h"

namespace fabricscope {

/// To call before the work that publish_results ends.
inline void check_results(const std::string& directory, std::vector<std::string> names,
                          const std::vector<std::string>& inputs) {
  names.emplace_back(report_file_name);
  check_result_folder(directory, names, inputs);
}

/// Replaces a command's results and their report all together, and says where the report is.
/// `stale` names the files of earlier results, which go unless they are among the new ones.
inline void publish_results(const std::string& directory, ReportKind kind,
                            std::vector<ResultFile> files,
                            const std::vector<std::string>& stale = {}) {
  log_info("Report: " + write_results({directory, routes_of}, kind, std::move(files), stale));
}

}  // namespace fabricscope
