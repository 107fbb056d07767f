#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/result_folder.h"
#include "model/probing/plan.h"
#include "model/routing/path_space.h"

namespace fabricscope {

/// The command whose result files a report shows.
enum class ReportKind { run, coverage, compare, campaign, traffic, calibrate };

/// In the order of ReportKind.
inline constexpr std::array<std::string_view, 6> report_kind_names = {
    "run", "coverage", "compare", "campaign", "traffic", "calibrate"};

inline constexpr const char* report_file_name = "report.html";

/// Gives the routes of a plan's sprayed and hashed probes, or null if it has none.
using RouteFinder = std::shared_ptr<const PathSpace> (*)(const Plan&);

/// A folder of results.
struct ReportSource {
  std::string directory;
  RouteFinder routes_of = nullptr;
};

/// The commands that have left results in a folder. Throws InputError where none has.
std::vector<ReportKind> find_results(const std::string& directory);

/// Writes report.html, one page that needs no network, from the result files beside it, and returns
/// its path. The same files give the same bytes. Throws InputError for a missing or malformed one.
std::string write_report(const ReportSource& source, ReportKind kind);

/// Replaces a folder's results and their report all together, and returns the report's path. Those
/// of the `stale` files that are not replaced are removed.
std::string write_results(const ReportSource& source, ReportKind kind,
                          std::vector<ResultFile> files, std::span<const std::string> stale);

}  // namespace fabricscope
