#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace fabricscope {

/// The command whose result files a report shows.
enum class ReportKind { run, coverage, compare, campaign };

/// In the order of ReportKind.
inline constexpr std::array<std::string_view, 4> report_kind_names = {"run", "coverage", "compare",
                                                                      "campaign"};

/// The commands that have left results in a folder. Throws InputError where none has.
std::vector<ReportKind> find_results(const std::string& directory);

/// Writes report.html, one page that needs no network, from the result files beside it, and returns
/// its path. The same files give the same bytes. Throws InputError for a missing or malformed one.
std::string write_report(const std::string& directory, ReportKind kind);

}  // namespace fabricscope
