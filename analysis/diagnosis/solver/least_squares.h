#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/graph/ids.h"

namespace fabricscope::diagnosing {

/// A link under a probe.
struct LinkTerm {
  LinkId link = 0;
  /// How often a packet crosses it on average.
  float count = 1;
  /// Whether every packet does.
  bool is_certain = true;
};

/// Splits sums along paths into values per link. The matrix is factored once; one whose factor
/// would be dense is solved by conjugate gradients instead.
class LeastSquares {
 public:
  /// Each row lists the links of one probe.
  LeastSquares(std::uint32_t link_count, std::span<const std::vector<LinkTerm>> rows);
  ~LeastSquares();
  LeastSquares(const LeastSquares&) = delete;
  LeastSquares& operator=(const LeastSquares&) = delete;

  /// Whether the rows fix this link's own value. The values of other links mean nothing.
  bool determines(LinkId link) const;
  /// The standard error of a link's value if each sum has an error of one. A seeded estimate.
  double noise_gain(LinkId link) const;

  std::vector<double> solve(std::span<const double> sums) const;
  /// With Huber's loss, so that one wild sum among redundant ones does little harm, and with no
  /// determined value below zero.
  std::vector<double> solve_robustly(std::span<const double> sums) const;

 private:
  struct System;
  std::unique_ptr<System> system_;
};

}  // namespace fabricscope::diagnosing
