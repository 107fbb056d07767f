#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fabricscope::hw {

struct HttpPage {
  std::string path;
  std::string content_type;
  /// Called from the server's threads. Nothing: the page is not there yet.
  std::function<std::optional<std::string>()> content;
};

/// Answers GET for a few pages, and nothing else.
class HttpServer {
 public:
  /// Listens on ADDRESS:PORT, or on loopback for a bare port. Throws InputError where it cannot.
  HttpServer(const std::string& listen, std::vector<HttpPage> pages);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fabricscope::hw
