#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hw/control/agent_server.h"
#include "hw/transport/transport.h"
#include "model/probing/probe.h"

namespace fabricscope::hw {

inline constexpr std::uint32_t max_host_count = 1 << 16;

/// Under a shorter probe timeout, an agent cannot tell whether it was held up for too long.
inline constexpr std::chrono::milliseconds shortest_guarded_timeout{100};

struct SshLogin {
  /// Empty, and port 0: whatever the user's ssh configuration says.
  std::string user;
  std::uint16_t port = 0;
  std::string key_file;
  /// A secret: it may reach ssh's environment and nothing else.
  std::string password;
  /// The environment variable that holds the password.
  std::string password_env;
};

struct ClusterHost {
  std::string name;
  /// A host name or an address on the management network.
  std::string address;
  std::uint16_t agent_port = default_agent_port;
  SshLogin ssh;
  /// As choose_devices takes them. Empty: all. Nothing: the host only relays.
  std::optional<std::vector<std::string>> devices;
  /// The index of the host through which this one is reached.
  std::optional<std::size_t> relay;
  bool is_relay = false;
};

struct ProbeSettings {
  TransportKind transport = TransportKind::verbs;
  /// Absent: 0, and on NPUs HCCL's defaults.
  std::optional<std::uint8_t> traffic_class;
  std::optional<std::uint8_t> service_level;
  /// 0: the most that all NICs take.
  std::uint32_t payload_bytes = 0;
  /// For each NIC.
  std::uint32_t packets_per_second = 5000;
  /// How long a trace waits for the switches to answer.
  std::chrono::milliseconds trace_timeout{200};
  std::uint32_t max_hops = 8;
  /// For each host.
  std::uint32_t traces_per_second = 500;
  /// How long an agent may take beyond the work that it was given.
  std::chrono::milliseconds agent_timeout{5000};
  SourcePort first_port = first_source_port;
  std::uint32_t port_count = source_port_count;
  /// Defaults for a scenario that leaves them out.
  std::optional<std::uint32_t> packets_per_probe;
  std::optional<std::uint32_t> rounds;

  friend bool operator==(const ProbeSettings&, const ProbeSettings&) = default;
};

struct DeploySettings {
  /// The local folder that holds fabricscope-agent. Empty: beside this program.
  std::string from_path;
  std::string to_path = "~/.fabricscope";
  std::chrono::seconds connect_timeout{10};
  /// Each is one `-o` option of ssh.
  std::vector<std::string> ssh_options;
  std::vector<std::string> agent_arguments;
  /// `NAME=VALUE` entries for the agents.
  std::vector<std::string> environment;
};

struct Cluster {
  std::vector<ClusterHost> hosts;
  ProbeSettings probe;
  DeploySettings deploy;
  /// The folder of certificates. Nothing: no TLS.
  std::optional<std::string> tls_directory;
  /// Where `check` finds the wiring: a monitor's URL, or a history or topology file.
  std::string fabric;
  /// A monitor forgets these links once they are down.
  std::vector<std::string> retired_links;
  /// It is a file of HCCL's cluster probe, which names no backend and means NPUs.
  bool may_mean_npus = false;

  /// The hosts that lead to one, itself last.
  std::vector<const ClusterHost*> hops_to(std::size_t host) const {
    std::vector<const ClusterHost*> hops;
    for (std::optional at = host; at; at = hosts[*at].relay) hops.insert(hops.begin(), &hosts[*at]);
    return hops;
  }
};

}  // namespace fabricscope::hw
