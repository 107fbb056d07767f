#include "analysis/planning/row_space.h"

#include <numeric>

#include "model/basics/random.h"

namespace fabricscope::planning {
namespace {

std::vector<Residue> random_residues(std::uint32_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<Residue> residues(count);
  for (Residue& residue : residues) residue = Residue(random.next());
  return residues;
}

}  // namespace

RowSpace::RowSpace(std::uint32_t column_count, std::uint64_t seed)
    : elimination_(random_residues(column_count, seed), column_count) {}

bool RowSpace::spans(const Row& row) const {
  Residue sum;
  for (std::size_t at = 0; at < row.columns.size(); ++at)
    sum += row.chance(at).exact * weight(row.columns[at]);
  return is_zero(sum);
}

std::vector<std::size_t> RowSpace::add_all(std::span<const Row> rows, std::size_t first_width) {
  std::vector<std::size_t> added;
  std::vector<std::size_t> waiting(rows.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  for (std::size_t widest = first_width; !waiting.empty();) {
    std::vector<std::size_t> put_off;
    for (const std::size_t index : waiting) {
      if (is_exhausted()) return added;
      if (width(rows[index]) > widest)
        put_off.push_back(index);
      else if (add(rows[index]))
        added.push_back(index);
    }
    const bool is_stalling = put_off.size() >= waiting.size() - waiting.size() / 64;
    if (is_stalling) widest += (widest + 3) / 4;
    waiting = std::move(put_off);
  }
  return added;
}

std::vector<RowSpace> deal_rows(std::vector<Row> rows, std::uint32_t count,
                                std::uint32_t column_count, std::uint64_t seed) {
  // A redundant plan lists one basis after the other; reordering its rows would mix them up.
  const std::size_t first_width = count == 1 ? 2 : 64;
  std::vector<RowSpace> spaces;
  for (std::uint32_t index = 0; index < count; ++index) {
    RowSpace& space = spaces.emplace_back(column_count, mix(seed, index));
    for (const std::size_t taken : space.add_all(rows, first_width)) rows[taken] = {};
    std::erase_if(rows, [](const Row& row) { return row.columns.empty(); });
  }
  return spaces;
}

}  // namespace fabricscope::planning
