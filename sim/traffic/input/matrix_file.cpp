#include "sim/traffic/input/matrix_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/io/csv.h"

namespace fabricscope {
namespace {

void read_matrix_row(std::string line, NodeId src, std::uint32_t rank_count,
                     std::vector<Flow>& flows) {
  std::ranges::replace_if(
      line, [](char c) { return c == ',' || c == ';' || c == '"'; }, ' ');
  const auto cells = split_words(line);
  if (cells.size() != rank_count || src >= rank_count)
    throw InputError(fmt::format(
        "the group has {0} ranks, so write {0} rows of {0} sizes, or a table with the columns "
        "src, dst and bytes",
        rank_count));
  for (NodeId dst = 0; dst < rank_count; ++dst)
    flows.push_back({src, dst, parse_size_bytes(cells[dst])});
}

std::vector<Flow> read_square(const TextFile& file, std::uint32_t rank_count) {
  std::vector<Flow> flows;
  NodeId src = 0;
  std::size_t line_number = 0;
  for (const std::string_view line : split(file.text, '\n')) {
    ++line_number;
    try {
      if (line.find_first_not_of(" \t\r,;") != std::string_view::npos)
        read_matrix_row(std::string(line), src++, rank_count, flows);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", file.name, line_number, error.what()));
    }
  }
  if (src != rank_count)
    throw InputError(fmt::format("{}: has {}, and the group has {} ranks; write a row for each",
                                 file.name, count_of(src, "row"), rank_count));
  return flows;
}

}  // namespace

std::vector<Flow> read_matrix_file(const TextFile& file, std::uint32_t rank_count) {
  std::vector<Flow> flows;
  if (to_lower(std::string_view(file.text).substr(0, 4096)).find("src") == std::string::npos) {
    flows = read_square(file, rank_count);
  } else {
    read_csv(file, {"src", "dst", "bytes"}, [&](const CsvRow& row) {
      flows.push_back({static_cast<NodeId>(row.integer("src", 0, rank_count - 1)),
                       static_cast<NodeId>(row.integer("dst", 0, rank_count - 1)),
                       row.parse("bytes", parse_size_bytes)});
    });
  }
  std::erase_if(flows,
                [](const Flow& flow) { return flow.src == flow.dst || flow.size_bytes == 0; });
  if (flows.empty())
    throw InputError(file.name + ": no rank sends anything to another; give some pair its bytes");
  return flows;
}

}  // namespace fabricscope
