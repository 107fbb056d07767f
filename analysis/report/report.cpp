#include "analysis/report/report.h"

#include <fmt/core.h>

#include "analysis/report/pages.h"
#include "model/basics/error.h"
#include "model/basics/text.h"
#include "model/io/files.h"

namespace fabricscope {
namespace {

struct ReportSource {
  /// The file by which the results are recognised.
  const char* file;
  report::Page (*read)(const std::string& directory);
};

/// In the order of ReportKind.
constexpr std::array<ReportSource, report_kind_names.size()> report_sources{{
    {"diagnosis.json", report::run_page},
    {"coverage.json", report::coverage_page},
    {"compare.json", report::compare_page},
    {"campaign.json", report::campaign_page},
}};

}  // namespace

std::vector<ReportKind> find_results(const std::string& directory) {
  std::vector<ReportKind> kinds;
  std::vector<std::string> names;
  for (std::size_t kind = 0; kind < report_sources.size(); ++kind) {
    names.emplace_back(report_sources[kind].file);
    if (path_exists(join_path(directory, names.back())))
      kinds.push_back(static_cast<ReportKind>(kind));
  }
  if (!kinds.empty()) return kinds;
  throw InputError(fmt::format(
      "{}: {}; name the folder that run, coverage, compare or campaign wrote with -o", directory,
      path_exists(directory) ? "holds none of " + join(names, ", ") : "no such folder"));
}

std::string write_report(const std::string& directory, ReportKind kind) {
  std::string path = join_path(directory, "report.html");
  write_file(path,
             report::page_html(report_sources[static_cast<std::size_t>(kind)].read(directory)));
  return path;
}

}  // namespace fabricscope
