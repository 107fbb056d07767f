#include "hw/metrics/http_client.h"

#include <fmt/core.h>
#include <httplib.h>

#include "hw/metrics/url.h"
#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::hw {

HttpClient::HttpClient(const std::string& url, std::chrono::milliseconds timeout)
    : timeout_(timeout) {
  const auto refuse = [] {
    throw InputError("expected a URL such as http://HOST:PORT, with no query or fragment");
  };
  if (!is_url(url) || url.find_first_of("?# ") != std::string::npos) refuse();
  const std::size_t start = url.find("//") + 2;
  const std::size_t end = std::min(url.find('/', start), url.size());
  std::string host = url.substr(start, end - start);
  if (const std::size_t at = host.rfind('@'); at != std::string::npos) {
    const std::string login = host.substr(0, at);
    user_ = login.substr(0, login.find(':'));
    password_ = login.substr(std::min(user_.size() + 1, login.size()));
    host.erase(0, at + 1);
  }
  const std::size_t colon = host.ends_with(']') ? std::string::npos : host.rfind(':');
  const std::int64_t port =
      colon == std::string::npos ? 1 : parse_integer(host.substr(colon + 1)).value_or(0);
  if (host.empty() || colon == 0 || port < 1 || port > UINT16_MAX) refuse();
  origin_ = url.substr(0, start) + host;
  prefix_ = url.substr(end);
  while (prefix_.ends_with('/')) prefix_.pop_back();
}

std::string HttpClient::get(const std::string& path,
                            const std::multimap<std::string, std::string>& parameters) const {
  httplib::Client client(origin_);
  client.set_connection_timeout(timeout_);
  client.set_read_timeout(timeout_);
  client.set_write_timeout(timeout_);
  if (!user_.empty()) client.set_basic_auth(user_, password_);
  httplib::Result answer = client.Get(prefix_ + path, parameters, {});
  if (!answer)
    throw RunError(
        fmt::format("{} does not answer ({})", name(), httplib::to_string(answer.error())));
  if (answer->status != 200)
    throw RunError(fmt::format("{}{} answers {}: {}", name(), path, answer->status,
                               trim(std::string_view(answer->body).substr(0, 200))));
  return std::move(answer->body);
}

}  // namespace fabricscope::hw
