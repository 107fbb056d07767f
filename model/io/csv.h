#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/basics/error.h"
#include "model/io/files.h"

namespace fabricscope {

/// One data row. Every failure is an InputError of the form `FILE:LINE: column 'x': cause`.
class CsvRow {
 public:
  CsvRow(const std::string& file_name, std::uint64_t line, std::span<const std::string> header,
         std::span<const std::string> cells)
      : file_name_(file_name), line_(line), header_(header), cells_(cells) {}

  /// Empty where the column is absent.
  std::string_view cell(std::string_view column) const;
  /// False where the column is absent or the cell is empty.
  bool has(std::string_view column) const { return !cell(column).empty(); }
  std::string_view text(std::string_view column) const;
  /// Both bounds are inclusive.
  double number(std::string_view column, double low, double high) const;
  std::int64_t integer(std::string_view column, std::int64_t low, std::int64_t high) const;
  std::uint32_t count(std::string_view column) const {
    return static_cast<std::uint32_t>(integer(column, 0, UINT32_MAX));
  }
  const std::string& file_name() const { return file_name_; }
  std::uint64_t line() const { return line_; }
  /// The column names, in lower case with underscores.
  std::span<const std::string> header() const { return header_; }

  [[noreturn]] void fail(std::string_view column, std::string_view cause) const;
  /// Returns `read(text(column))`, and puts the cell's place before any InputError that it throws.
  template <typename Read>
  auto parse(std::string_view column, const Read& read) const {
    const std::string_view content = text(column);
    try {
      return read(content);
    } catch (const InputError& error) {
      fail(column, error.what());
    }
  }

 private:
  const std::string& file_name_;
  std::uint64_t line_;
  std::span<const std::string> header_;
  std::span<const std::string> cells_;
};

/// Visits the rows of a table as spreadsheets save it: with commas, semicolons or tabs, any letter
/// case and spacing in the header, blank rows, and a title above the header. The header is the
/// first row that holds all the required columns.
void read_csv(const TextFile& file, std::initializer_list<std::string_view> required_columns,
              const std::function<void(const CsvRow&)>& visit);

/// Builds a table row by row; a row ends when it has as many cells as the header.
class CsvWriter {
 public:
  explicit CsvWriter(const std::vector<std::string>& columns);

  /// Text that a spreadsheet would run as a formula gets an apostrophe, which read_csv removes.
  CsvWriter& text(std::string_view content);
  CsvWriter& integer(std::int64_t content);
  /// An empty cell for no value.
  CsvWriter& number(std::optional<double> content);
  CsvWriter& empty() { return add(""); }

  /// The text since the last call, the header first, so that a long table can be appended in parts.
  std::string take();

 private:
  CsvWriter& add(std::string_view cell);

  std::size_t column_count_;
  std::size_t column_ = 0;
  std::string text_;
};

}  // namespace fabricscope
