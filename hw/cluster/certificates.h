#pragma once

#include <cstdint>
#include <string>

#include "hw/cluster/cluster.h"

namespace fabricscope::hw {

/// Below a cluster's folder of certificates, as read_tls_identity takes them.
std::string controller_tls_directory(const std::string& directory);
std::string host_tls_directory(const std::string& directory, const std::string& host_name);

struct CertificateOptions {
  std::uint32_t valid_days = 825;
  /// Issues certificates again although they still fit.
  bool renew = false;
};

/// Makes the authority if there is none, and a certificate for the controller and for each host
/// that lacks one that fits. Only the controller's and the relays' let their holder call an agent.
/// Returns how many it issued.
std::uint32_t issue_certificates(const Cluster& cluster, const CertificateOptions& options = {});

}  // namespace fabricscope::hw
