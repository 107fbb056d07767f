#pragma once

#include <chrono>
#include <map>
#include <string>

namespace fabricscope::hw {

/// Reads from one HTTP or HTTPS server, with no proxy and no redirect.
class HttpClient {
 public:
  /// `http[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]`. Throws InputError for anything else.
  HttpClient(const std::string& url, std::chrono::milliseconds timeout);

  /// The URL less its password.
  std::string name() const { return origin_ + prefix_; }
  /// Throws RunError, with the cause, unless the answer is 200. Safe from any thread.
  std::string get(const std::string& path,
                  const std::multimap<std::string, std::string>& parameters = {}) const;

 private:
  std::string origin_;
  std::string prefix_;
  std::string user_;
  std::string password_;
  std::chrono::milliseconds timeout_;
};

}  // namespace fabricscope::hw
