#include "analysis/diagnosis/solver/least_squares.h"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCholesky>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "model/basics/quantile.h"
#include "model/basics/random.h"

namespace fabricscope::diagnosing {
namespace {

using Matrix = Eigen::SparseMatrix<double>;
using Vector = Eigen::VectorXd;

/// Makes the normal equations of a rank-deficient plan solvable.
constexpr double ridge = 1e-8;
constexpr double factor_flop_limit = 1e9;
constexpr int noise_sample_count = 16;
/// Of conjugate gradients: for values, and for the random samples behind their errors.
constexpr double fine_tolerance = 1e-9;
constexpr double sample_tolerance = 1e-3;
constexpr int most_step_count = 2000;

/// One column for each random sample, so that a row of them is one cache line.
using Samples = Eigen::Matrix<float, Eigen::Dynamic, noise_sample_count, Eigen::RowMajor>;

/// Conjugate gradients on all samples at once. Eigen's take them one by one, and wait for memory
/// as long for each.
Samples solve_together(const Matrix& paths, Samples residuals) {
  using Row = Eigen::Array<float, 1, noise_sample_count>;
  const Eigen::SparseMatrix<float> by_link = paths.cast<float>();
  const Eigen::SparseMatrix<float, Eigen::RowMajor> by_path = by_link;
  Eigen::VectorXf scales(paths.cols());
  for (Eigen::Index link = 0; link < paths.cols(); ++link)
    scales[link] = by_link.col(link).nonZeros() == 0 ? 0 : 1 / by_link.col(link).squaredNorm();
  Samples values = Samples::Zero(paths.cols(), noise_sample_count);
  Samples directions = values;
  Samples slopes = values;
  Samples sums = residuals;
  Row size = Row::Ones();
  double first_size = 0;
  for (int step = 0; step < most_step_count; ++step) {
    slopes.noalias() = by_link.transpose() * residuals;
    Row next_size = Row::Zero();
    for (Eigen::Index link = 0; link < paths.cols(); ++link)
      next_size += scales[link] * slopes.row(link).array().square();
    if (step == 0) first_size = next_size.sum();
    if (next_size.sum() <= sample_tolerance * sample_tolerance * first_size) break;
    const Row turn = next_size / std::exchange(size, next_size);
    for (Eigen::Index link = 0; link < paths.cols(); ++link)
      directions.row(link) =
          scales[link] * slopes.row(link).array() + turn * directions.row(link).array();
    sums.noalias() = by_path * directions;
    Row squares = Row::Zero();
    for (Eigen::Index path = 0; path < paths.rows(); ++path)
      squares += sums.row(path).array().square();
    const Row length = size / squares;
    values.array() += directions.array().rowwise() * length;
    residuals.array() -= sums.array().rowwise() * length;
  }
  return values;
}

class Factorization : public Eigen::SimplicialLDLT<Matrix> {
 public:
  /// After analyzePattern.
  double flop_count() const { return m_nonZerosPerCol.cast<double>().squaredNorm(); }
};

Vector as_vector(std::span<const double> values) {
  return Eigen::Map<const Vector>(values.data(), static_cast<Eigen::Index>(values.size()));
}

Vector random_vector(Eigen::Index size, Random& random) {
  Vector values(size);
  for (double& value : values) value = random.normal(0, 1);
  return values;
}

}  // namespace

struct LeastSquares::System {
  Vector solve(const Vector& sums) const {
    if (!factor) return gradients.solve(sums);
    const Vector right = paths.transpose() * sums;
    // A second step removes the ridge's bias.
    const Vector values = factor->solve(right);
    const Vector rest = paths.transpose() * (sums - paths * values);
    return values + factor->solve(rest);
  }

  /// Keeps one of each set of links that only occur together, which none of them determines.
  void fold_equal_columns() {
    std::unordered_map<std::uint64_t, Eigen::Index> firsts;
    std::vector<bool> is_dropped(static_cast<std::size_t>(paths.cols()));
    is_shared.assign(is_dropped.size(), false);
    for (Eigen::Index link = 0; link < paths.cols(); ++link) {
      std::uint64_t key = 0;
      for (Matrix::InnerIterator entry(paths, link); entry; ++entry)
        key = mix(mix(key, entry.row()), std::bit_cast<std::uint64_t>(entry.value()));
      const auto [first, is_new] = firsts.try_emplace(key, link);
      if (!is_new) is_dropped[link] = is_shared[link] = is_shared[first->second] = true;
    }
    paths.prune([&](Eigen::Index, Eigen::Index link, double) { return !is_dropped[link]; });
  }

  /// Projected coordinate descent from the unconstrained solution.
  void lift_negatives(const Vector& sums, Vector& values) const {
    Vector residuals = sums - paths * values;
    for (int sweep = 0; sweep < 50; ++sweep) {
      double largest_step = 0;
      for (Eigen::Index link = 0; link < values.size(); ++link) {
        const auto column = paths.col(link);
        if (column.nonZeros() == 0) continue;
        double step = column.dot(residuals) / column.squaredNorm();
        if (errors[link] < tolerance) step = std::max(step, -values[link]);
        values[link] += step;
        residuals -= step * column;
        largest_step = std::max(largest_step, std::abs(step));
      }
      if (largest_step < 1e-3) return;
    }
  }

  static constexpr double tolerance = 1e-4;
  Matrix paths;
  std::vector<bool> is_shared;
  std::unique_ptr<Factorization> factor;
  /// On the paths themselves, which have far fewer entries than their normal equations.
  Eigen::LeastSquaresConjugateGradient<Matrix> gradients;
  /// How far random values moved when they were summed along the paths and solved for again.
  Vector errors;
  Vector gains;
};

LeastSquares::LeastSquares(std::uint32_t link_count, std::span<const std::vector<LinkTerm>> rows)
    : system_(std::make_unique<System>()) {
  System& system = *system_;
  std::vector<Eigen::Triplet<double>> entries;
  for (std::size_t row = 0; row < rows.size(); ++row)
    for (const LinkTerm& term : rows[row]) entries.emplace_back(row, term.link, term.count);
  system.paths.resize(static_cast<Eigen::Index>(rows.size()), link_count);
  system.paths.setFromTriplets(entries.begin(), entries.end());
  // A sprayed probe joins hundreds of links, each with each, and most have equal columns.
  system.fold_equal_columns();
  Matrix identity(link_count, link_count);
  identity.setIdentity();
  Matrix normal = system.paths.transpose() * system.paths;
  normal += ridge * identity;

  system.factor = std::make_unique<Factorization>();
  system.factor->analyzePattern(normal);
  if (system.factor->flop_count() <= factor_flop_limit) {
    system.factor->factorize(normal);
  } else {
    system.factor.reset();
    system.gradients.setTolerance(fine_tolerance)
        .setMaxIterations(most_step_count)
        .compute(system.paths);
  }

  Random random(link_count);
  system.errors = Vector::Zero(link_count);
  for (int sample = 0; sample < 2; ++sample) {
    const Vector values = random_vector(link_count, random);
    system.errors += (system.solve(system.paths * values) - values).cwiseAbs();
  }
}

LeastSquares::~LeastSquares() = default;

bool LeastSquares::determines(LinkId link) const {
  return !system_->is_shared[link] && system_->errors[link] < System::tolerance;
}

double LeastSquares::noise_gain(LinkId link) const {
  System& system = *system_;
  if (system.gains.size() == 0) {
    Random random(system.paths.rows());
    Vector squares = Vector::Zero(system.paths.cols());
    Samples sums(system.paths.rows(), noise_sample_count);
    for (int sample = 0; sample < noise_sample_count; ++sample) {
      const Vector noise = random_vector(system.paths.rows(), random);
      sums.col(sample) = noise.cast<float>();
      if (system.factor) squares += system.solve(noise).cwiseAbs2();
    }
    if (!system.factor)
      squares = solve_together(system.paths, sums).rowwise().squaredNorm().cast<double>();
    system.gains = (squares / noise_sample_count).cwiseSqrt();
  }
  return system.gains[link];
}

std::vector<double> LeastSquares::solve(std::span<const double> sums) const {
  const Vector values = system_->solve(as_vector(sums));
  return {values.begin(), values.end()};
}

std::vector<double> LeastSquares::solve_robustly(std::span<const double> sums) const {
  const Vector measured = as_vector(sums);
  Vector trusted = measured;
  Vector values = system_->solve(trusted);
  // Pulling wild sums towards their fitted values reaches Huber's estimate with the same factor.
  for (int step = 0; step < 12; ++step) {
    const Vector fitted = system_->paths * values;
    const Vector sizes = (measured - fitted).cwiseAbs();
    const double limit = std::max(4 * median({sizes.begin(), sizes.end()}), 1.0);
    const Vector pulled = fitted + (measured - fitted).cwiseMin(limit).cwiseMax(-limit);
    if ((pulled - trusted).lpNorm<Eigen::Infinity>() < 0.1 * limit) break;
    trusted = pulled;
    values = system_->solve(trusted);
  }
  system_->lift_negatives(trusted, values);
  return {values.begin(), values.end()};
}

}  // namespace fabricscope::diagnosing
