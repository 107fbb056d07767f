#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "hw/cluster/cluster.h"
#include "hw/host/doctor.h"

namespace fabricscope::hw {

struct NicStatus {
  std::string device;
  std::string address;
  std::string steering;
  std::string timestamps;
};

struct AgentStatus {
  /// Empty where the agent answered.
  std::string error;
  std::vector<NicStatus> nics;
  std::vector<std::string> problems;
  /// Datagrams since the agent started.
  std::uint64_t sent_count = 0;
  std::uint64_t answered_count = 0;
  std::uint64_t malformed_count = 0;
  std::uint64_t unexpected_count = 0;
  std::uint64_t rate_limited_count = 0;
};

struct DiagnosticOutput {
  std::string error;
  std::string output;
  /// In its place, where each device has its own.
  std::map<std::string, std::string> device_outputs;
};

/// Each of these asks all agents one question, and returns an answer for each host, in order.
std::vector<AgentStatus> survey_agents(const Cluster& cluster);
/// An agent that does not answer gives one failed check.
std::vector<std::vector<HostCheck>> examine_hosts(const Cluster& cluster);
std::vector<DiagnosticOutput> run_diagnostic_on_hosts(const Cluster& cluster,
                                                      const std::string& name);

}  // namespace fabricscope::hw
