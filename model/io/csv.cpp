#include "model/io/csv.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr std::uint64_t header_search_lines = 100;
constexpr std::size_t max_columns = 16384;

bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos;
}

/// Yields the rows that are not blank, with their line numbers.
class RowScanner {
 public:
  RowScanner(const TextFile& file, char separator) : file_(file), rest_(file.text) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
    csv_set_space_func(&parser_, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
  }
  ~RowScanner() { csv_free(&parser_); }
  RowScanner(const RowScanner&) = delete;
  RowScanner& operator=(const RowScanner&) = delete;

  bool next() {
    do {
      if (rest_.empty()) return false;
      scan_row();
    } while (row_ended_ &&
             std::all_of(cells_.begin(), cells_.end(), [](auto& cell) { return cell.empty(); }));
    return true;
  }
  const std::vector<std::string>& cells() const { return cells_; }
  std::uint64_t line() const { return first_line_; }
  bool ended_in_quotes() const { return !row_ended_; }
  bool at_end() const { return rest_.empty(); }

 private:
  void scan_row() {
    cells_.clear();
    row_ended_ = false;
    first_line_ = line_count_ + 1;
    while (!row_ended_ && !rest_.empty()) {
      const std::string_view line = take_line();
      csv_parse(&parser_, line.data(), line.size(), on_cell, on_row_end, this);
      csv_parse(&parser_, "\n", 1, on_cell, on_row_end, this);
      if (cells_.size() > max_columns)
        throw InputError(fmt::format("{}:{}: the row is beyond the limit of {} columns", file_.name,
                                     first_line_, max_columns));
    }
  }

  std::string_view take_line() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++line_count_;
    return line;
  }

  static void on_cell(void* data, std::size_t size, void* self) {
    std::string_view cell = trim({static_cast<const char*>(data), size});
    if (cell.starts_with('\'') && looks_like_formula(cell)) cell.remove_prefix(1);
    auto& cells = static_cast<RowScanner*>(self)->cells_;
    if (cells.size() <= max_columns) cells.emplace_back(cell);
  }
  static void on_row_end(int /*terminator*/, void* self) {
    static_cast<RowScanner*>(self)->row_ended_ = true;
  }

  const TextFile& file_;
  std::string_view rest_;
  csv_parser parser_{};
  std::vector<std::string> cells_;
  std::uint64_t line_count_ = 0;
  std::uint64_t first_line_ = 0;
  bool row_ended_ = false;
};

std::vector<std::string> column_names(const std::vector<std::string>& cells) {
  std::vector<std::string> names;
  for (const std::string& cell : cells) {
    names.push_back(to_lower(cell));
    std::replace_if(
        names.back().begin(), names.back().end(),
        [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  }
  return names;
}

struct HeaderRow {
  char separator = ',';
  std::uint64_t line = 1;
  std::vector<std::string> columns;
  std::vector<std::string> missing;
};

/// The first row with all the required columns, or else the row that lacks the fewest.
HeaderRow find_header(const TextFile& file, std::initializer_list<std::string_view> required) {
  HeaderRow best{.missing = {required.begin(), required.end()}};
  for (const char separator : {',', ';', '\t'}) {
    RowScanner rows(file, separator);
    while (rows.next() && rows.line() <= header_search_lines) {
      HeaderRow header{separator, rows.line(), column_names(rows.cells())};
      for (const std::string_view name : required)
        if (std::find(header.columns.begin(), header.columns.end(), name) == header.columns.end())
          header.missing.emplace_back(name);
      if (header.missing.empty()) return header;
      if (header.missing.size() < best.missing.size()) best = std::move(header);
    }
  }
  return best;
}

}  // namespace

std::string_view CsvRow::cell(std::string_view column) const {
  const auto found = std::find(header_.begin(), header_.end(), column);
  if (found == header_.end()) return {};
  if (std::find(found + 1, header_.end(), column) != header_.end())
    fail(column, "the header has this column twice; keep one");
  const auto index = static_cast<std::size_t>(found - header_.begin());
  return index < cells_.size() ? std::string_view(cells_[index]) : std::string_view();
}

std::string_view CsvRow::text(std::string_view column) const {
  const std::string_view content = cell(column);
  if (content.empty()) fail(column, "the value is missing");
  return content;
}

double CsvRow::number(std::string_view column, double low, double high) const {
  const auto value = parse_number(text(column));
  if (!value || *value < low || *value > high)
    fail(column, fmt::format("expected a number from {:g} to {:g} with a decimal point and no "
                             "grouping, found {}",
                             low, high, quote(text(column))));
  return *value;
}

std::int64_t CsvRow::integer(std::string_view column, std::int64_t low, std::int64_t high) const {
  const std::string_view content = text(column);
  const auto value = parse_integer(content);
  if (!value || may_be_grouped(content) || *value < low || *value > high)
    fail(column, fmt::format("expected a whole number from {} to {} with no grouping, found {}",
                             low, high, quote(content)));
  return *value;
}

void CsvRow::fail(std::string_view column, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: column '{}': {}", file_name_, line_, column, cause));
}

void read_csv(const TextFile& file, std::initializer_list<std::string_view> required_columns,
              const std::function<void(const CsvRow&)>& visit) {
  const HeaderRow header = find_header(file, required_columns);
  const auto fail = [&](std::uint64_t line, const std::string& cause) {
    throw InputError(fmt::format("{}:{}: {}", file.name, line, cause));
  };
  if (!header.missing.empty()) {
    const std::vector<std::string> required(required_columns.begin(), required_columns.end());
    fail(header.line, fmt::format("the header lacks {}; the table needs the columns {}",
                                  join(header.missing, ", "), join(required, ",")));
  }
  const std::size_t width = header.columns.size();
  RowScanner rows(file, header.separator);
  while (rows.next()) {
    if (rows.line() <= header.line) continue;
    const std::vector<std::string>& cells = rows.cells();
    if (rows.ended_in_quotes()) fail(rows.line(), "a quote is never closed; is the file cut off?");
    if (cells.size() > width &&
        std::any_of(cells.begin() + static_cast<std::ptrdiff_t>(width), cells.end(),
                    [](const auto& cell) { return !cell.empty(); }))
      fail(rows.line(), fmt::format("the row has {} cells and the header {}; write numbers with a "
                                    "decimal point and no grouping",
                                    cells.size(), width));
    const bool is_unterminated = rows.at_end() && !file.text.ends_with('\n');
    if (cells.size() < width && is_unterminated)
      fail(rows.line(), fmt::format("the last row has {} of {} cells; is the file cut off?",
                                    cells.size(), width));
    visit(CsvRow(file.name, rows.line(), header.columns, cells));
  }
}

CsvWriter::CsvWriter(const std::vector<std::string>& columns) : column_count_(columns.size()) {
  for (const std::string& column : columns) text(column);
}

CsvWriter& CsvWriter::text(std::string_view content) {
  const std::string cell = (looks_like_formula(content) ? "'" : "") + std::string(content);
  if (cell.find_first_of(",;\"\r\n\t") == std::string::npos) return add(cell);
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return add(quoted);
}

CsvWriter& CsvWriter::integer(std::int64_t content) { return add(std::to_string(content)); }

CsvWriter& CsvWriter::number(std::optional<double> content) {
  return content && std::isfinite(*content) ? add(fmt::format("{}", *content)) : empty();
}

std::string CsvWriter::take() {
  FABRICSCOPE_CHECK(column_ == 0);
  return std::exchange(text_, {});
}

CsvWriter& CsvWriter::add(std::string_view cell) {
  column_ = (column_ + 1) % column_count_;
  text_.append(cell).push_back(column_ == 0 ? '\n' : ',');
  return *this;
}

}  // namespace fabricscope
