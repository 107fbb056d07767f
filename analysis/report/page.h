#pragma once

#include <string>
#include <vector>

namespace fabricscope::report {

/// All but `data` is plain text, and shows where scripts do not run.
struct Page {
  /// What was studied.
  std::string subject;
  /// Where the figures come from, such as `Simulated`.
  std::string basis;
  /// The answer, in one line.
  std::string headline;
  /// The sentences below it.
  std::vector<std::string> summary;
  /// Stands in for the drawn part.
  std::string fallback;
  /// One of the `*Data` objects of web/data.d.ts, as JSON.
  std::string data;
  /// It may ask the server that it came from.
  bool is_live = false;
};

std::string page_html(const Page& page);

}  // namespace fabricscope::report
