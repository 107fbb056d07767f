#include "hw/ascend/hccn_tool.h"

#include <unistd.h>

#include "hw/host/parallel.h"
#include "model/basics/error.h"
#include "model/basics/process.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

constexpr std::uint32_t most_npu_count = 16;
constexpr std::int64_t most_traced_hop_count = 64;

/// The first word after `key:` at the start of a line, in any case.
std::string value_of(const std::optional<std::string>& output, std::string_view key) {
  const std::string text = to_lower(output.value_or(""));
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || trim(line.substr(0, colon)) != key) continue;
    if (const auto words = split_words(line.substr(colon + 1)); !words.empty())
      return std::string(words.front());
  }
  return {};
}

}  // namespace

Hops parse_traceroute(std::string_view output, const IpAddress& destination) {
  Hops hops;
  for (const std::string_view line : split(output, '\n')) {
    const auto words = split_words(line);
    const std::int64_t number = words.empty() ? 0 : parse_integer(words.front()).value_or(0);
    if (number < 1 || number > most_traced_hop_count) continue;
    for (std::string_view word : std::span(words).subspan(1)) {
      if (word.size() > 2 && word.front() == '(') word = word.substr(1, word.size() - 2);
      const auto address = IpAddress::parse(std::string(word));
      if (!address) continue;
      if (*address == destination) return hops;
      hops.resize(number);
      hops.back() = address;
      break;
    }
  }
  return hops;
}

std::optional<std::string> HccnTool::ask(std::vector<std::string> arguments,
                                         std::chrono::milliseconds timeout) const {
  arguments.insert(arguments.begin(), path_);
  ProcessResult result = run_process({.arguments = std::move(arguments), .timeout = timeout});
  return result.succeeded ? std::optional(std::move(result.output)) : std::nullopt;
}

std::vector<Device> HccnTool::npus() const {
  if (access(path_.c_str(), X_OK) != 0)
    throw RunError(path_ +
                   " is no program that this user may run; install the Ascend driver, or "
                   "give the agent --hccn-tool");
  std::vector<Device> devices(most_npu_count);
  in_parallel(devices.size(), devices.size(), [&](std::size_t id) {
    const auto output = ask({"-i", std::to_string(id), "-ip", "-g"});
    const auto address = IpAddress::parse(value_of(output, "ipaddr"));
    if (!address || address->text() == "0.0.0.0") return;
    devices[id] = {.name = "npu" + std::to_string(id),
                   .number = static_cast<std::uint32_t>(id),
                   .addresses = {{.address = *address}},
                   .netmask = IpAddress::parse(value_of(output, "netmask"))};
  });
  std::erase_if(devices, [](const Device& device) { return device.name.empty(); });
  return devices;
}

/// An Ascend 950 counts by port, and lists its ports as rows of `| die | port | ...`.
void HccnTool::read_950_counters(const std::string& id, RawCounters& counters) const {
  const std::string table = ask({"-g", "-dev_info", "-i", id}).value_or("");
  for (const std::string_view row : split(table, '\n')) {
    const auto cells = split(row, '|');
    if (cells.size() < 4 || !parse_integer(trim(cells[1])) || !parse_integer(trim(cells[2])))
      continue;
    const std::string die(trim(cells[1]));
    const std::string port(trim(cells[2]));
    parse_counter_lines(ask({"-g", "-stat", "-i", id, "-u", die, "-p", port}).value_or(""),
                        join(std::array{die, port}, ":"), counters);
  }
}

RawCounters HccnTool::counters(const Device& npu) const {
  const std::string id = std::to_string(npu.number);
  RawCounters counters;
  parse_counter_lines(ask({"-i", id, "-stat", "-g"}).value_or(""), "npu", counters);
  if (counters.empty()) read_950_counters(id, counters);
  const std::string link = value_of(ask({"-i", id, "-link", "-g"}), "link status");
  if (link == "down") counters[std::string(port_rate_reading)] = 0;
  if (link != "up") return counters;
  if (const auto mbps = parse_integer(value_of(ask({"-i", id, "-speed", "-g"}), "speed")); mbps > 0)
    counters[std::string(port_rate_reading)] = mbps.value_or(0);
  return counters;
}

std::string HccnTool::lldp(const Device& npu) const {
  if (auto output = ask({"-i", std::to_string(npu.number), "-lldp", "-g"})) return *output;
  throw RunError("`hccn_tool -lldp -g` failed on " + npu.name);
}

/// Without -dport it picks a port at random, and the switches hash the trace another way.
std::optional<Hops> HccnTool::trace(const Device& npu, const PeerSpec& flow,
                                    std::uint32_t max_hops) const {
  const std::string id = std::to_string(npu.number);
  const auto output = ask({"-i", id, "-traceroute", "-g", "-w", "1", "-m", std::to_string(max_hops),
                           "-dport", std::to_string(roce_port), "-sport",
                           std::to_string(flow.source_port), "-d", flow.peer.text()},
                          trace_time(max_hops));
  if (output) return parse_traceroute(*output, flow.peer);
  // A trace that was cut off keeps the NPU from starting the next.
  ask({"-i", id, "-traceroute", "reset"});
  return std::nullopt;
}

}  // namespace fabricscope::hw
