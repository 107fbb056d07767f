#pragma once

#include <string>

namespace fabricscope::hw {

/// One party's certificate and key, with the authority that it trusts, all as PEM text.
struct TlsIdentity {
  std::string authority;
  std::string certificate;
  std::string key;
};

/// Reads ca.pem, cert.pem and key.pem. Throws InputError where they are missing, do not belong
/// together or have expired.
TlsIdentity read_tls_identity(const std::string& directory);

}  // namespace fabricscope::hw
