#include "hw/control/survey.h"

#include "hw/control/fleet.h"

namespace fabricscope::hw {
namespace {

/// For an agent to open its devices, and to send a packet on each.
constexpr std::chrono::seconds opening_time(10);

template <typename Write>
std::vector<rpc::Response> ask_all(const Cluster& cluster, std::chrono::seconds work,
                                   const Write& write) {
  const Fleet fleet(cluster);
  std::vector<HostRequest> requests;
  for (std::size_t host = 0; host < cluster.hosts.size(); ++host)
    write(requests.emplace_back(HostRequest{host}).request, fleet.device_order(host));
  return fleet.ask(std::move(requests), work);
}

}  // namespace

std::vector<AgentStatus> survey_agents(const Cluster& cluster) {
  const auto write = [](rpc::Request& request, const rpc::Describe& devices) {
    *request.mutable_describe() = devices;
  };
  std::vector<AgentStatus> statuses;
  for (const rpc::Response& response : ask_all(cluster, opening_time, write)) {
    const rpc::Description& description = response.description();
    const rpc::AgentTotals& totals = description.totals();
    AgentStatus& status = statuses.emplace_back(
        AgentStatus{response.error(),
                    {},
                    {description.problems().begin(), description.problems().end()},
                    totals.sent_count(),
                    totals.answered_count(),
                    totals.malformed_count(),
                    totals.unexpected_count(),
                    totals.rate_limited_count()});
    for (const rpc::Nic& nic : description.nics())
      status.nics.push_back({nic.device(), nic.address(), nic.steering(), nic.timestamps()});
  }
  return statuses;
}

std::vector<std::vector<HostCheck>> examine_hosts(const Cluster& cluster) {
  const auto write = [](rpc::Request& request, const rpc::Describe& devices) {
    *request.mutable_examine() = devices;
  };
  std::vector<std::vector<HostCheck>> hosts;
  for (const rpc::Response& response : ask_all(cluster, opening_time, write)) {
    std::vector<HostCheck>& checks = hosts.emplace_back();
    if (!response.error().empty())
      checks.push_back({"", "agent", "failed", response.error(),
                        "`fabricscope cluster status --ssh` shows its log, and `fabricscope "
                        "cluster deploy` starts it"});
    for (const rpc::Check& check : response.checks())
      checks.push_back(
          {check.device(), check.name(), check.verdict(), check.detail(), check.remedy()});
  }
  return hosts;
}

std::vector<DiagnosticOutput> run_diagnostic_on_hosts(const Cluster& cluster,
                                                      const std::string& name) {
  const auto write = [&](rpc::Request& request, const rpc::Describe& /*devices*/) {
    request.mutable_diagnostic()->set_name(name);
  };
  std::vector<DiagnosticOutput> outputs;
  for (const rpc::Response& response : ask_all(cluster, std::chrono::seconds(10), write))
    outputs.push_back({response.error(),
                       response.output(),
                       {response.device_outputs().begin(), response.device_outputs().end()}});
  return outputs;
}

}  // namespace fabricscope::hw
