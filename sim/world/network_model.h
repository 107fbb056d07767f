#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/world/flow.h"
#include "sim/world/frame_totals.h"
#include "sim/world/train.h"

namespace fabricscope {

/// A stretch of simulated time that a model is recording, or has recorded, so that it can stand for
/// repeats of the same traffic. It must not outlive the model.
class Stretch {
 public:
  /// How like it the same traffic would fare again. Chance and rate control make repeats differ,
  /// and a stretch with those is typical of them only once it is long enough.
  enum class Likeness { none, typical, exact };

  virtual ~Stretch() = default;
  /// So far.
  virtual Likeness likeness() const { return Likeness::exact; }
  /// Ends it now. False where the model will not let it stand for others.
  virtual bool close() = 0;
  /// For this long from now, probes and counters meet the closed stretch over and over, whatever
  /// flows there are. Faults, routes and steady loads must stay as they were in it.
  virtual void repeat(Duration span) = 0;
};

/// Carries flows and probe packets over a FabricState, on an Engine's clock, and counts in the
/// state's readings. Results arrive as events, never within the call that asks for them, and
/// watchers must live until then. tests/sim/world/model_contract_test.cpp holds for every model.
class NetworkModel {
 public:
  using LoadId = std::uint32_t;

  virtual ~NetworkModel() = default;

  /// Throws InputError where the flows would not fit in memory.
  virtual void send(std::span<const Flow> flows, FlowWatcher& watcher) = 0;
  /// The model picks the moments of the packets, within this positive span from now.
  virtual void send(std::span<const Train> trains, Duration span, TrainWatcher& watcher) = 0;
  virtual LoadId start(const SteadyLoad& load) = 0;
  virtual void stop(LoadId id) = 0;

  /// Brings the readings up to now. The world also calls it before its state changes.
  virtual void catch_up() = 0;
  /// The conditions of these links or of their ends have changed, or the routes have.
  virtual void follow(std::span<const LinkId> links, bool has_new_routes) = 0;

  /// Begins a stretch now. Null where the model offers no skipping.
  virtual std::unique_ptr<Stretch> record() = 0;

  virtual std::vector<StalledFlow> stalled_flows() const = 0;
  /// The path of a flow under the routes in force; empty unless it keeps to exactly one.
  virtual Path only_path(const Flow& flow) = 0;
  /// Whether some flows were given the time of others like them.
  virtual bool has_blurred_flow_times() const = 0;
  /// As of the last catch_up. Nothing for a model without frames.
  virtual std::optional<FrameTotals> frame_totals() const { return std::nullopt; }
  /// A sentence for each thing that flows have met and that the model leaves out.
  virtual std::vector<std::string> caveats() const = 0;
};

}  // namespace fabricscope
