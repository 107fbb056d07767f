#include "sim/backend/sim_backend.h"
#include "sim/world/world.h"
#include "tests/support/backend_contract.h"
#include "topologies/load.h"

namespace fabricscope {
namespace {

ContractSubject simulated(const std::string& name, const std::string& spec,
                          const SimOptions& options = {}) {
  return {.name = name,
          .make = [=] { return std::make_shared<SimBackend>(load_fabric({spec}), options); },
          .stop_last_agent =
              [](ProbeBackend& backend) {
                auto& simulator = static_cast<SimBackend&>(backend);
                const Fault restart{.kind = &fault_kind("agent_restart"),
                                    .node = simulator.fabric().topology->endpoints().back()};
                simulator.world().inject({&restart, 1});
              }};
}

INSTANTIATE_TEST_SUITE_P(
    Sim, BackendContract,
    testing::Values(simulated("SpineLeaf", "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"),
                    simulated("FewPorts", "fat-tree:k=4", {.source_port_count = 8}),
                    simulated("Torus", "torus:dims=4x3")),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace fabricscope
