#include "hw/metrics/http_server.h"

#include <httplib.h>

#include <future>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

constexpr std::size_t server_thread_count = 4;

void answer_with(const HttpPage& page, httplib::Response& response) {
  response.set_header("Cache-Control", "no-store");
  response.set_header("X-Content-Type-Options", "nosniff");
  try {
    const std::optional<std::string> content = page.content();
    response.status = content ? 200 : 503;
    if (!content) response.set_header("Refresh", "2");
    response.set_content(content.value_or("The first round has not finished yet.\n"),
                         content ? page.content_type : "text/plain");
  } catch (const std::exception& error) {
    log_warning("cannot serve " + page.path + ": " + error.what());
    response.status = 500;
  }
}

}  // namespace

struct HttpServer::Parts {
  httplib::Server server;
  std::future<bool> listening;
};

HttpServer::HttpServer(const std::string& listen, std::vector<HttpPage> pages)
    : parts_(std::make_unique<Parts>()) {
  httplib::Server& server = parts_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(server_thread_count); };
  // The library would let a second monitor share the port.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // An open connection holds a thread, and would hold up the end.
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(1);
  server.set_payload_max_length(0);
  for (HttpPage& page : pages) {
    const std::string path = page.path;
    server.Get(path, [page = std::move(page)](const httplib::Request& request,
                                              httplib::Response& response) {
      // The library's Brotli takes seconds over a megabyte, and it has no switch for that.
      const_cast<httplib::Request&>(request).headers.erase("Accept-Encoding");
      answer_with(page, response);
    });
  }
  const std::size_t colon = listen.rfind(':');
  std::string address = colon == std::string::npos ? "127.0.0.1" : listen.substr(0, colon);
  if (address.starts_with('[') && address.ends_with(']'))
    address = address.substr(1, address.size() - 2);
  const std::int64_t port = parse_integer(listen.substr(colon + 1)).value_or(-1);
  if (address.empty() || port < 0 || port > UINT16_MAX ||
      !server.bind_to_port(address, static_cast<int>(port)))
    throw InputError("cannot serve metrics on " + quote(listen) +
                     "; give a free PORT, or ADDRESS:PORT with an address of this host");
  parts_->listening =
      std::async(std::launch::async, [&server] { return server.listen_after_bind(); });
}

/// The library does not stop a server that has yet to begin.
HttpServer::~HttpServer() {
  while (!parts_->server.is_running() &&
         parts_->listening.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
  }
  parts_->server.stop();
  parts_->listening.wait();
}

}  // namespace fabricscope::hw
