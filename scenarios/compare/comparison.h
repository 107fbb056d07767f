#pragma once

#include <string>
#include <vector>

#include "scenarios/compare/ranking.h"
#include "scenarios/compare/study.h"

namespace fabricscope {

struct Comparison {
  struct Row {
    /// An object with the keys of docs/compare.md.
    JsonValue values;
    /// The text of a file with the topology and each link's load. Empty unless one was asked for.
    std::string fabric_file;
  };
  std::vector<Row> rows;
  /// Why the rows are not like for like, what they rest on, and which rankings change.
  std::vector<std::string> warnings;
  std::vector<RankingChange> ranking_changes;
  /// For each pair, in the all-to-all that ran in both models. Absent where none did.
  std::optional<std::uint64_t> model_check_bytes;
};

/// Measures each fabric in a process of its own. Throws InputError.
Comparison compare_fabrics(const Study& study, unsigned job_count, bool makes_fabric_files);

/// The name of a row's fabric file.
std::string fabric_file_name(std::size_t row);
/// The fabric files that a comparison has left in a folder.
std::vector<std::string> fabric_files_in(const std::string& directory);

}  // namespace fabricscope
