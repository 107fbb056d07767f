#include "analysis/planning/elimination.h"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

namespace fabricscope::planning {
namespace {

/// Rows hold simple fractions, so anything this small is rounding error.
bool vanishes(double number) { return std::abs(number) < 1e-9; }
bool vanishes(Residue number) { return is_zero(number); }

double magnitude(double number) { return std::abs(number); }
double magnitude(Residue /*number*/) { return 1; }

}  // namespace

template <typename Number>
Elimination<Number>::Elimination(std::vector<Number> values, Column unknown_count)
    : unknown_count_(unknown_count),
      values_(std::move(values)),
      solved_(values_.size()),
      solutions_(unknown_count),
      users_(unknown_count),
      sums_(values_.size()) {}

template <typename Number>
auto Elimination<Number>::reduce(const Row& row) -> const Terms& {
  touched_.clear();
  const auto count = [this](Column column, Number factor) {
    if (sums_[column] == Number()) touched_.push_back(column);
    sums_[column] += factor;
  };
  for (std::size_t at = 0; at < row.columns.size(); ++at) {
    const Column column = row.columns[at];
    Number chance;
    if constexpr (std::is_same_v<Number, double>)
      chance = row.chance(at).value;
    else
      chance = row.chance(at).exact;
    if (!is_solved(column)) {
      count(column, chance);
      continue;
    }
    read_count_ += solutions_[column].size();
    for (const Term& term : solutions_[column]) count(term.column, chance * term.factor);
  }
  std::sort(touched_.begin(), touched_.end());
  reduced_.clear();
  for (const Column column : touched_) {
    const Number factor = std::exchange(sums_[column], Number());
    if (!vanishes(factor)) reduced_.push_back({column, factor});
  }
  return reduced_;
}

/// The unknown that the fewest solutions mention, among those large enough to divide by.
template <typename Number>
auto Elimination<Number>::choose_pivot() const -> const Term* {
  double largest = 0;
  for (const Term& term : reduced_)
    if (term.column < unknown_count_) largest = std::max(largest, magnitude(term.factor));
  const Term* pivot = nullptr;
  for (const Term& term : reduced_) {
    if (term.column >= unknown_count_ || magnitude(term.factor) < largest / 4) continue;
    if (pivot == nullptr || users_[term.column].size() < users_[pivot->column].size())
      pivot = &term;
  }
  return pivot;
}

template <typename Number>
bool Elimination<Number>::add(const Row& row) {
  reduce(row);
  const Term* const chosen = choose_pivot();
  if (chosen == nullptr) return false;

  const Column pivot = chosen->column;
  const Number scale = reduced_.size() == 1 ? Number() : -Number(1) / chosen->factor;
  Number value = Number();
  solutions_[pivot].reserve(reduced_.size() - 1);
  for (const Term& term : reduced_) {
    if (term.column == pivot) continue;
    solutions_[pivot].push_back({term.column, term.factor * scale});
    value += term.factor * scale * values_[term.column];
    note_use(term.column, pivot);
  }
  const Number value_change = value - std::exchange(values_[pivot], value);
  for (const Column user : std::exchange(users_[pivot], {})) substitute(user, pivot, value_change);
  solved_[pivot] = 1;
  written_count_ += reduced_.size();
  ++rank_;
  return true;
}

template <typename Number>
void Elimination<Number>::substitute(Column user, Column pivot, Number value_change) {
  Terms& terms = solutions_[user];
  const auto found = std::partition_point(
      terms.begin(), terms.end(), [pivot](const Term& term) { return term.column < pivot; });
  if (found == terms.end() || found->column != pivot) return;
  const Number factor = found->factor;
  terms.erase(found);
  values_[user] += factor * value_change;

  merged_.clear();
  auto old = terms.cbegin();
  for (const Term& term : solutions_[pivot]) {
    for (; old != terms.cend() && old->column < term.column; ++old) merged_.push_back(*old);
    Number sum = factor * term.factor;
    if (old != terms.cend() && old->column == term.column)
      sum += (old++)->factor;
    else
      note_use(term.column, user);
    if (!vanishes(sum)) merged_.push_back({term.column, sum});
  }
  merged_.insert(merged_.end(), old, terms.cend());
  terms = merged_;
  written_count_ += terms.size();
}

template <typename Number>
void Elimination<Number>::note_use(Column free_column, Column user) {
  if (free_column < unknown_count_) users_[free_column].push_back(user);
}

template class Elimination<Residue>;
template class Elimination<double>;

}  // namespace fabricscope::planning
