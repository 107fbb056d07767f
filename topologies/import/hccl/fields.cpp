#include "topologies/import/hccl/fields.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>

#include "model/basics/log.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"

namespace fabricscope::hccl {

Ports read_ports(const JsonValue& json) {
  Ports ports;
  for (const JsonValue& item : json.items()) {
    const std::string text = item.text();
    for (const std::string_view port : split(text, ',')) {
      if (trim(port).empty()) item.fail("a port's name is empty");
      ports.emplace_back(trim(port));
    }
  }
  sort_unique(ports);
  return ports;
}

void check_status(const JsonValue& table) {
  constexpr std::array<std::string_view, 2> states{"completed", "initializing"};
  if (const auto status = table.find("status"); status && status->choice(states) != 0)
    status->fail("the rank table is still initializing; wait until its status is 'completed'");
}

void check_count(const JsonValue& owner, std::string_view key, std::size_t actual) {
  const auto stated = owner.find(key);
  if (!stated)
    log_warning(fmt::format("{}: '{}' is missing, which HCCL would refuse", owner.place(), key));
  else if (stated->count() != actual)
    log_warning(
        fmt::format("{}: says {} but the list holds {}, which HCCL would refuse; using the list",
                    stated->place(), stated->count(), actual));
}

bool is_address(const std::string& text) {
  in6_addr parsed{};
  const bool is_eid =
      text.size() == 32 && text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
  return is_eid || inet_pton(AF_INET, text.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, text.c_str(), &parsed) == 1;
}

}  // namespace fabricscope::hccl
