#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fabricscope {

struct ClusterOutline {
  /// A Slurm-style list. With a rank table: the addresses of its servers, in their order.
  std::optional<std::string> hosts;
  std::optional<std::string> rank_table;
  std::optional<std::string> devices;
  std::string backend = "verbs";
  std::string user;
  std::string ssh_key;
  std::optional<std::uint32_t> traffic_class;
  /// The first host of each group of this size relays to the rest.
  std::optional<std::uint32_t> hosts_per_relay;
};

/// The text of a cluster file. Throws InputError.
std::string cluster_file_text(const ClusterOutline& outline);

}  // namespace fabricscope
