#pragma once

#include <span>

#include "sim/flow/routes/way_summary.h"
#include "sim/world/fabric_state.h"

namespace fabricscope::sharing {

/// What loss costs a flow beyond its lost frames, which the lossy link's capacity already pays for:
/// a round trip for each go-back, and timeouts. docs/flow-model.md has the formulas.
class LossCost {
 public:
  struct Bill {
    double wait_ns = 0;
    /// Expected.
    double timeout_count = 0;
  };

  explicit LossCost(const FabricState& state) : state_(state) {}

  /// The share of a flow's frames that is lost on these resources, or of its NAKs on the way back.
  double loss_rate(std::span<const Share> shares, NodeId dst, bool is_backward = false) const;
  /// For wire bytes that met these rates of loss.
  void add(Bill& bill, double bytes, double loss_rate, double nak_loss_rate, const WaySummary& ways,
           bool is_end) const;

  /// Flows that start together wait for the unluckiest of them.
  void begin_wave() { wave_count_ = wave_charge_ = 0; }
  /// How much later a flow that ends with this bill arrives.
  double charge_ns(const Bill& bill);
  /// The most timeouts that any flows which started together could expect.
  double most_timeout_count() const { return most_count_; }

 private:
  double typical(double expected_count) const;

  const FabricState& state_;
  double wave_count_ = 0;
  double wave_charge_ = 0;
  double most_count_ = 0;
};

}  // namespace fabricscope::sharing
