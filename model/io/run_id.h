#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/result_folder.h"

namespace fabricscope {

class CsvRow;
class JsonValue;

/// The id that the files of one run share, from their content. It is eight consonants, which no
/// spreadsheet takes for a number or a date.
std::string make_run_id(std::initializer_list<std::string_view> contents);

/// A JsonWriter's object with the last member `run_id`, unless the id is empty.
std::string json_with_run_id(std::string json, std::string_view id);
/// A CsvWriter's table with the last column `run_id`.
std::string csv_with_run_id(std::string_view table, std::string_view id);

/// Result files that carry one run id.
struct RunResultFiles {
  std::string run_id;
  std::vector<ResultFile> files;

  void add_json(std::string name, std::string json) {
    files.push_back({std::move(name), json_with_run_id(std::move(json), run_id)});
  }
};

/// Checks that files are of one run. A file or a row without an id goes with any.
class SameRun {
 public:
  /// Both throw InputError, naming the two files, for an id other than the first that was seen.
  void check(const JsonValue& file);
  void check(const CsvRow& row);

  /// Empty until an id is seen.
  const std::string& id() const { return id_; }
  /// Whether a row of a table had it.
  bool is_in_table() const { return is_in_table_; }

 private:
  void check(std::string_view id, const std::string& file, std::string_view holder);

  std::string id_;
  std::string first_file_;
  bool is_in_table_ = false;
};

}  // namespace fabricscope
