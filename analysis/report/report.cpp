#include "analysis/report/report.h"

#include <fmt/core.h>

#include "analysis/report/pages.h"
#include "model/basics/error.h"
#include "model/basics/progress.h"
#include "model/basics/text.h"
#include "model/io/files.h"

namespace fabricscope {
namespace {

struct PageReader {
  /// The file by which the results are recognised.
  const char* file;
  report::Page (*read)(const ReportSource& source);
};

/// In the order of ReportKind.
constexpr std::array<PageReader, report_kind_names.size()> page_readers{{
    {"diagnosis.json", report::run_page},
    {"coverage.json", report::coverage_page},
    {"compare.json", report::compare_page},
    {"campaign.json", report::campaign_page},
    {"traffic.json", report::traffic_page},
    {"calibration.json", report::calibration_page},
}};

std::string report_html(const ReportSource& source, ReportKind kind) {
  return report::page_html(page_readers[static_cast<std::size_t>(kind)].read(source));
}

}  // namespace

std::vector<ReportKind> find_results(const std::string& directory) {
  std::vector<ReportKind> kinds;
  std::vector<std::string> names;
  for (std::size_t kind = 0; kind < page_readers.size(); ++kind) {
    names.emplace_back(page_readers[kind].file);
    if (path_exists(join_path(directory, names.back())))
      kinds.push_back(static_cast<ReportKind>(kind));
  }
  if (!kinds.empty()) return kinds;
  throw InputError(fmt::format(
      "{}: {}; name the folder in which a command left its results and its report", directory,
      path_exists(directory) ? "holds none of " + join(names, ", ") : "no such folder"));
}

std::string write_report(const ReportSource& source, ReportKind kind) {
  std::string path = join_path(source.directory, report_file_name);
  check_writable_file(path);
  const Progress progress("writing the report");
  write_file(path, report_html(source, kind));
  return path;
}

std::string write_results(const ReportSource& source, ReportKind kind,
                          std::vector<ResultFile> files, std::span<const std::string> stale) {
  const Progress progress("writing the results");
  ResultFolder folder(source.directory);
  for (const ResultFile& file : files) folder.stage(file);
  files.clear();
  for (const std::string& name : stale) folder.retire(name);
  std::string html;
  try {
    html = report_html({folder.staged_path(), source.routes_of}, kind);
  } catch (const InputError&) {
    // Results that no report can show are worth keeping. Reading them in place says what is wrong.
    folder.retire(report_file_name);
    folder.commit();
    return write_report(source, kind);
  }
  folder.stage({report_file_name, std::move(html)});
  folder.commit();
  return join_path(source.directory, report_file_name);
}

}  // namespace fabricscope
