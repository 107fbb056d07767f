#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/basics/random.h"
#include "sim/engine/never.h"
#include "sim/world/port_sample.h"
#include "sim/world/transport.h"

namespace fabricscope {

enum class ModelKind { flow, frame };
inline constexpr std::array<std::string_view, 2> model_kind_names{"flow", "frame"};
constexpr std::string_view name_of(ModelKind model) {
  return model_kind_names.at(static_cast<std::size_t>(model));
}
enum class SharingKind { fast, simgrid };
inline constexpr std::array<std::string_view, 2> sharing_kind_names{"fast", "simgrid"};
inline constexpr double max_tolerance = 0.5;

/// Which model carries the traffic, and how.
struct NetworkOptions {
  /// How the flow model shares links out.
  SharingKind kind = SharingKind::fast;
  /// The relative error in times that may be traded for speed. 0 is exact.
  double tolerance = 0.01;
  /// Flows that start together with more links than this in all move in convoys, unless the sharing
  /// is exact or their routes are short.
  std::uint64_t convoy_threshold = 6'000'000;
  ModelKind model = ModelKind::flow;
  /// Absent: the usual one for the fabric.
  std::optional<Transport> transport;

  bool is_exact() const { return kind == SharingKind::simgrid || tolerance == 0; }
};

/// As a user asks for them. Throws InputError for a setting that would be ignored, and then puts
/// `key_prefix` before the names of the settings.
NetworkOptions network_options(ModelKind model, SharingKind kind, std::optional<double> tolerance,
                               std::string_view key_prefix);

/// Each use of a simulation's seed has a stream of its own, so that one never shifts another.
enum class SeedStream : std::uint8_t {
  spells,
  background,
  blackholes,
  probes,
  hosts,
  traces,
  ports,
  cross_flows,
  frames
};

constexpr std::uint64_t stream_seed(std::uint64_t seed, SeedStream stream) {
  return mix(seed, static_cast<std::uint64_t>(stream));
}

struct WorldOptions {
  /// The switches hash with this very seed, so that `traffic`, `run` and `topo walk` agree on
  /// paths.
  std::uint64_t seed = 1;
  NetworkOptions network;
  /// Whether anyone sends probes or reads counters. If not, a model need not keep track of queues.
  bool is_watched = false;
  /// Each link direction draws its loss rate uniformly from zero to this.
  double background_loss_rate = 0;
  /// The mean and the deviation of the wait that each link adds to each probe packet.
  Duration jitter{};
  /// A simulation that gets this far is refused.
  Duration horizon = clock_horizon;
  /// The steps that the traffic takes in all, over which the flow model shares out rare timeouts.
  /// Absent: it goes on for good.
  std::optional<double> step_count;
  /// Whether switches' ports have counters, as endpoints' do.
  bool counts_at_switches = false;
  /// For the frame model.
  LinkTracing tracing;
};

}  // namespace fabricscope
