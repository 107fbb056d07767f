#include "scenarios/calibrate/robust_fit.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace fabricscope {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int most_iterations = 60;
/// Wide enough to see past the corners where one cost takes over from another.
constexpr double probing_step = 0.02;

class Fitter {
 public:
  Fitter(std::span<const FitParameter> parameters, const LogErrors& log_errors)
      : log_errors_(log_errors),
        priors_(std::ssize(parameters)),
        stiffness_(priors_.size()),
        lows_(priors_.size()),
        highs_(priors_.size()) {
    for (Eigen::Index i = 0; i < priors_.size(); ++i) {
      const FitParameter& parameter = parameters[i];
      priors_[i] = std::log(parameter.prior);
      stiffness_[i] = 0.5 / std::pow(std::log(parameter.spread), 2);
      lows_[i] = std::log(std::max(parameter.low, parameter.prior / 1e3));
      highs_[i] = std::log(parameter.high);
    }
  }

  /// Errors well beyond `scale` count as outliers. Returns the loss.
  double descend(VectorXd& logs, double scale) const {
    double loss = loss_at(logs, scale);
    double damping = 1;
    for (int iteration = 0; iteration < most_iterations && damping < 1e6; ++iteration) {
      const VectorXd errors = errors_at(logs);
      const MatrixXd slopes = slopes_at(logs, errors.size());
      const VectorXd weights = (errors.array().square() + scale * scale).inverse();
      MatrixXd curvature = slopes.transpose().lazyProduct(weights.asDiagonal() * slopes);
      curvature.diagonal() += stiffness_ + VectorXd::Constant(logs.size(), damping);
      const VectorXd gradient = slopes.transpose().lazyProduct(weights.cwiseProduct(errors)) +
                                stiffness_.cwiseProduct(logs - priors_);
      const VectorXd next =
          (logs - curvature.ldlt().solve(gradient)).cwiseMax(lows_).cwiseMin(highs_);
      const double next_loss = loss_at(next, scale);
      damping *= next_loss < loss ? 0.4 : 5;
      if (!(next_loss < loss)) continue;
      logs = next;
      loss = next_loss;
    }
    return loss;
  }

 private:
  VectorXd errors_at(const VectorXd& logs) const {
    const VectorXd values = logs.array().exp();
    const std::vector<double> errors = log_errors_({values.data(), values.data() + values.size()});
    return Eigen::Map<const VectorXd>(errors.data(), std::ssize(errors));
  }

  MatrixXd slopes_at(const VectorXd& logs, Eigen::Index error_count) const {
    MatrixXd slopes(error_count, logs.size());
    for (Eigen::Index i = 0; i < logs.size(); ++i) {
      const VectorXd step = VectorXd::Unit(logs.size(), i) * probing_step;
      slopes.col(i) = (errors_at(logs + step) - errors_at(logs - step)) / (2 * probing_step);
    }
    return slopes;
  }

  double loss_at(const VectorXd& logs, double scale) const {
    return (errors_at(logs) / scale).array().square().log1p().sum() +
           stiffness_.dot((logs - priors_).cwiseAbs2());
  }

  const LogErrors& log_errors_;
  VectorXd priors_;
  VectorXd stiffness_;
  VectorXd lows_;
  VectorXd highs_;
};

}  // namespace

Fit fit_robustly(std::span<const FitParameter> parameters, std::span<const double> start,
                 const LogErrors& log_errors) {
  const Fitter fitter(parameters, log_errors);
  VectorXd logs = Eigen::Map<const VectorXd>(start.data(), std::ssize(start)).array().log();
  Fit fit;
  // At first all observations are far off, and none may be taken for an outlier.
  for (const double scale : {0.6, 0.25, 0.1}) fit.loss = fitter.descend(logs, scale);
  for (const double value : logs) fit.values.push_back(std::exp(value));
  return fit;
}

}  // namespace fabricscope
