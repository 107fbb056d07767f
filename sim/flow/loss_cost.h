#pragma once

#include <optional>
#include <span>

#include "sim/flow/routes/way_summary.h"
#include "sim/world/fabric_state.h"
#include "sim/world/flow.h"

namespace fabricscope::sharing {

/// What loss costs a flow beyond its lost frames, which the lossy link's capacity already pays for:
/// a round trip for each go-back, and timeouts. sim/flow/README.md has the formulas.
class LossCost {
 public:
  /// What a flow's route loses of its frames, and of its NAKs on the way back.
  struct Loss {
    double rate = 0;
    double nak_rate = 0;
    ArcId worst_arc = 0;
  };
  struct Bill {
    double wait_ns = 0;
    /// Expected.
    double timeout_count = 0;
    Loss worst;
  };

  explicit LossCost(const FabricState& state) : state_(state) {}

  Loss loss_on(std::span<const Share> shares, const Flow& flow) const;
  /// For wire bytes that met this loss.
  void add(Bill& bill, double bytes, const Loss& loss, const WaySummary& ways, bool is_end) const;

  /// Flows that start together wait for the unluckiest of them.
  void begin_wave() { wave_count_ = wave_charge_ = 0; }
  /// How much later a flow that ends with this bill arrives. Nothing where it is more likely than
  /// not to run out of retries.
  std::optional<double> charge_ns(const Bill& bill);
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
