#include "model/io/text_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/printable.h"

namespace fabricscope {

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  struct Column {
    std::size_t width = 0;
    bool is_numeric = true;
  };
  std::vector<Column> columns;
  for (const auto& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      columns[i].width = std::max(columns[i].width, cell.size());
      const bool fits_numbers = cell.empty() || cell == "-" || (cell[0] >= '0' && cell[0] <= '9');
      if (&row != &rows.front() && !fits_numbers) columns[i].is_numeric = false;
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line += columns[i].is_numeric ? fmt::format("{:>{}}  ", printable(row[i]), columns[i].width)
                                    : fmt::format("{:<{}}  ", printable(row[i]), columns[i].width);
    text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace fabricscope
