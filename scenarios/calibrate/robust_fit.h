#pragma once

#include <functional>
#include <span>
#include <vector>

namespace fabricscope {

/// A positive number to fit, with what is believed of it beforehand.
struct FitParameter {
  double prior = 1;
  /// The factor by which it may well differ from that.
  double spread = 2;
  double low = 0;
  double high = 0;
};

struct Fit {
  std::vector<double> values;
  /// Lower is better, among fits of the same errors.
  double loss = 0;
};

/// The logarithm of predicted over measured for each observation, at these values.
using LogErrors = std::function<std::vector<double>(std::span<const double> values)>;

/// Levenberg-Marquardt on the logarithms of the parameters, under a Cauchy loss, so that
/// observations which the model cannot explain pull little. A parameter on which nothing depends
/// keeps its prior.
Fit fit_robustly(std::span<const FitParameter> parameters, std::span<const double> start,
                 const LogErrors& log_errors);

}  // namespace fabricscope
