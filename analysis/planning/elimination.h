#pragma once

#include <cstdint>
#include <vector>

#include "analysis/planning/residue.h"

namespace fabricscope::planning {

using Column = std::uint32_t;

/// A rational number, for ranks and for sizes.
struct Chance {
  Residue exact{1};
  double value = 1;

  bool is_certain() const { return exact == Residue(1); }
  friend Chance operator+(Chance a, Chance b) { return {a.exact + b.exact, a.value + b.value}; }
  friend Chance operator*(Chance a, Chance b) { return {a.exact * b.exact, a.value * b.value}; }
};

/// The equation that these columns, each times its chance, add up to zero. A column may repeat.
struct Row {
  std::vector<Column> columns;
  /// Of the first columns. The others are certain, so a pinned probe needs none.
  std::vector<Chance> chances;

  Chance chance(std::size_t at) const { return at < chances.size() ? chances[at] : Chance(); }
};

/// Sparse Gauss-Jordan elimination, one row at a time, over Residue or double. Each solved column
/// is kept as a combination of the free ones, so a column that is fully determined costs later
/// rows nothing.
template <typename Number>
class Elimination {
 public:
  struct Term {
    Column column;
    Number factor;
  };
  /// Ascending by column.
  using Terms = std::vector<Term>;

  /// `values` holds what each column is worth while it is free. Only the first `unknown_count`
  /// columns are ever solved for.
  Elimination(std::vector<Number> values, Column unknown_count);

  /// The row in terms of free columns. Valid until the next call.
  const Terms& reduce(const Row& row);
  /// False, with nothing changed, if the row says nothing new about the unknowns.
  bool add(const Row& row);

  /// The column's entry in the one solution of all rows that gives free columns their values.
  Number value(Column column) const { return values_[column]; }
  bool is_solved(Column column) const { return solved_[column] != 0; }
  /// False for an unknown that no row has involved.
  bool is_mentioned(Column column) const { return is_solved(column) || !users_[column].empty(); }
  const Terms& solution(Column column) const { return solutions_[column]; }
  std::uint32_t rank() const { return rank_; }
  /// The terms written so far, which bound the memory.
  std::uint64_t written_count() const { return written_count_; }
  /// The terms read or written so far, a measure of time.
  std::uint64_t work() const { return read_count_ + written_count_; }

 private:
  const Term* choose_pivot() const;
  void substitute(Column user, Column pivot, Number value_change);
  void note_use(Column free_column, Column user);

  Column unknown_count_;
  std::vector<Number> values_;
  std::vector<std::uint8_t> solved_;
  std::vector<Terms> solutions_;
  /// For a free unknown, at least all the columns whose solutions mention it.
  std::vector<std::vector<Column>> users_;
  std::uint32_t rank_ = 0;
  std::uint64_t read_count_ = 0;
  std::uint64_t written_count_ = 0;

  std::vector<Number> sums_;
  std::vector<Column> touched_;
  Terms reduced_;
  Terms merged_;
};

}  // namespace fabricscope::planning
