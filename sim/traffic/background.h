#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/io/json_reader.h"
#include "sim/sharing/flow_network.h"

namespace fabricscope {

struct TrafficProgram;

/// The traffic of a scenario, which runs beside its probes. Cheap to copy.
struct BackgroundTraffic {
  struct Source {
    std::shared_ptr<const TrafficProgram> program;
    /// The program starts this often, unless it is still running. Absent: every round.
    std::optional<Duration> interval;
    /// Whether the pattern's messages follow each other without a gap instead.
    bool is_steady = false;
    /// Steady traffic only: the most that each sender offers.
    std::optional<double> sender_gbps;
    std::uint32_t from_round = 0;
    std::optional<std::uint32_t> until_round;
  };
  std::vector<Source> sources;
};

/// Reads a scenario's `traffic`: one object, or a list of them. Throws InputError.
BackgroundTraffic read_background_traffic(const JsonValue& json, const Fabric& fabric,
                                          std::uint64_t seed);

/// Keeps background traffic running, with round 0 starting at its construction. It must live for
/// as long as the engine is run.
class BackgroundRunner {
 public:
  BackgroundRunner(Engine& engine, FlowNetwork& network, const BackgroundTraffic& traffic,
                   Duration round_interval);
  ~BackgroundRunner();

 private:
  class SourceRunner;
  std::vector<std::unique_ptr<SourceRunner>> sources_;
};

}  // namespace fabricscope
