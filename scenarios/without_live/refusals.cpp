// Takes the place of scenarios/live/ where FABRICSCOPE_LIVE is off.
#include "model/basics/error.h"
#include "scenarios/live/connect.h"
#include "scenarios/live/live_run.h"

namespace fabricscope {
namespace {

[[noreturn]] void refuse_live() {
  throw InputError(
      "this build only simulates, and cannot reach a real cluster; build again with "
      "`./quickstart.sh live`, or with -DFABRICSCOPE_LIVE=ON");
}

}  // namespace

void require_live_build() { refuse_live(); }

std::unique_ptr<ProbeBackend> connect_cluster(const std::string& /*cluster_file*/,
                                              const std::string& /*backend*/) {
  refuse_live();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps its scenario
LiveResult run_live(Scenario /*scenario*/, const LiveOptions& /*options*/) { refuse_live(); }

}  // namespace fabricscope
