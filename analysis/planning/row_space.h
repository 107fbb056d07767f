#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/planning/elimination.h"

namespace fabricscope::planning {

/// The span of some rows of the probe matrix, exactly, with a random vector of its null space.
class RowSpace {
 public:
  RowSpace(std::uint32_t column_count, std::uint64_t seed);

  /// The null vector's entry. A row is outside the span if its weights do not add up to zero, and
  /// otherwise inside it but for a chance of 2^-61.
  Residue weight(Column column) const { return elimination_.value(column); }
  bool is_determined(Column column) const {
    return elimination_.is_solved(column) && elimination_.solution(column).empty();
  }
  bool is_mentioned(Column column) const { return elimination_.is_mentioned(column); }
  /// The unknowns that a row ties together: none if it is in the span, 1 if it settles one.
  std::size_t width(const Row& row) { return spans(row) ? 0 : elimination_.reduce(row).size(); }
  bool spans(const Row& row) const;
  /// False if the row is in the span already.
  bool add(const Row& row) { return !spans(row) && elimination_.add(row); }
  /// Adds rows in order, but puts off those wider than `first_width` for as long as narrower ones
  /// are to be had, which keeps the elimination sparse. Returns the indices that raised the rank.
  std::vector<std::size_t> add_all(std::span<const Row> rows, std::size_t first_width = 2);
  /// add_all leaves out the rows that it has not come to once this much work is done.
  void limit_work(std::uint64_t term_count) { work_limit_ = term_count; }
  bool is_exhausted() const { return elimination_.work() > work_limit_; }
  std::uint32_t rank() const { return elimination_.rank(); }

 private:
  Elimination<Residue> elimination_;
  std::uint64_t work_limit_ = UINT64_MAX;
};

/// Deals rows to `count` spaces, each row to the first one whose rank it raises.
std::vector<RowSpace> deal_rows(std::vector<Row> rows, std::uint32_t count,
                                std::uint32_t column_count, std::uint64_t seed);

}  // namespace fabricscope::planning
