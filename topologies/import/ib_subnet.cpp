#include "topologies/import/ib_subnet.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/io/lines.h"
#include "topologies/import/fabric_records.h"

namespace fabricscope {
namespace {

/// A lane's data rate, after line coding.
constexpr std::array<std::pair<std::string_view, double>, 9> lane_rates_gbps{{{"SDR", 2},
                                                                              {"DDR", 4},
                                                                              {"QDR", 8},
                                                                              {"FDR10", 10},
                                                                              {"FDR", 13.64},
                                                                              {"EDR", 25},
                                                                              {"HDR", 50},
                                                                              {"NDR", 100},
                                                                              {"XDR", 200}}};

class IbFabricBuilder {
 public:
  IbFabricBuilder(const IbSubnet& subnet, const TextFile& file)
      : subnet_(subnet), file_(file), records_(file.name) {}

  Topology build() && {
    if (subnet_.ports.empty())
      throw InputError(fmt::format(
          "{}: the file lists {} and no links; was the port down when ibnetdiscover ran?",
          file_.name, count_of(subnet_.devices.size(), "node")));
    for (const IbSubnet::Port& port : subnet_.ports)
      if (!ports_.emplace(End(port.device, port.number), &port).second)
        fail(port, fmt::format("port {} is listed twice; keep one dump in a file", port.number));
    add_devices();
    for (const auto& [end, port] : ports_) add_link(*port);
    for (const auto& [count, what] :
         {std::pair{one_sided_count_, "listed at one end only"},
          {unequal_rate_count_, "with different rates at its two ends; took the lower"},
          {unrated_count_, "with no rate; assumed 400 Gb/s"}})
      if (count > 0)
        log_warning(fmt::format("{}: {} {}", file_.name, count_of(count, "link"), what));
    return std::move(records_).build();
  }

 private:
  using End = std::pair<NodeId, std::int64_t>;

  [[noreturn]] void fail(const IbSubnet::Port& port, const std::string& cause) const {
    fail_at_line(file_, port.line, cause);
  }

  /// A description is whatever the host has set, so a host's name counts only if it is its own.
  std::set<std::string_view> shared_host_names() const {
    std::set<std::string_view> shared{"localhost", "localhost.localdomain"};
    std::set<std::pair<std::string_view, std::string_view>> seen;
    for (const IbSubnet::Device& device : subnet_.devices)
      if (const auto place = ib_host_and_device(device.description);
          place && !device.is_switch && !seen.insert(*place).second)
        shared.insert(place->first);
    return shared;
  }

  void add_devices() {
    std::map<std::string_view, int> uses;
    std::set<std::string_view> switch_systems;
    for (const IbSubnet::Device& device : subnet_.devices) {
      ++uses[device.description];
      if (device.is_switch && !device.system_guid.empty())
        switch_systems.insert(device.system_guid);
    }
    const std::set<std::string_view> shared = shared_host_names();
    std::vector<std::string> hostless;
    for (const IbSubnet::Device& device : subnet_.devices) {
      const std::string_view description = device.description;
      Node node{.name = device.id};
      if (!description.empty())
        node.attributes = {{"ib_id", device.id}, {"description", std::string(description)}};
      // People know a node by its description, which serves as its name where it is unique.
      if (!description.empty() && uses[description] == 1 && !subnet_.ids.contains(description) &&
          std::ranges::none_of(description, [](unsigned char letter) { return letter < ' '; }))
        node.name = description;
      const auto place = ib_host_and_device(description);
      DeviceRole role = DeviceRole::adapter;
      if (device.is_switch)
        role = DeviceRole::switch_node;
      else if (to_lower(description).find("aggregation node") != std::string::npos ||
               (!place && switch_systems.contains(device.system_guid)))
        role = DeviceRole::switch_part;
      else if (place && !shared.contains(place->first))
        std::tie(node.server, node.device) = *place;
      else if (!description.empty())
        hostless.push_back(quote(node.name));
      records_.add_device(std::move(node), role, device.line);
    }
    records_.warn("the server is unknown for " + count_of(hostless.size(), "adapter"), hostless,
                  "a node description such as 'gpu1 mlx5_0' names it");
  }

  void add_link(const IbSubnet::Port& port) {
    const auto peer = subnet_.ids.find(port.peer_id);
    if (peer == subnet_.ids.end())
      fail(port, "node " + quote(port.peer_id) + " is never described; is the file cut off?");
    const End far{peer->second, port.peer_number};
    std::optional<double> rate_gbps = port.rate_gbps;
    if (const auto back = ports_.find(far); back == ports_.end()) {
      ++one_sided_count_;
    } else {
      const IbSubnet::Port& other = *back->second;
      if (other.peer_id != subnet_.devices[port.device].id || other.peer_number != port.number)
        fail(port, fmt::format("line {} says that port {} of {} leads elsewhere", other.line,
                               far.second, quote(port.peer_id)));
      if (far < End(port.device, port.number)) return;
      if (rate_gbps && other.rate_gbps && rate_gbps != other.rate_gbps) ++unequal_rate_count_;
      if (other.rate_gbps)
        rate_gbps = std::min(rate_gbps.value_or(*other.rate_gbps), *other.rate_gbps);
    }
    Link link{.a = port.device,
              .b = far.first,
              .a_port = std::to_string(port.number),
              .b_port = std::to_string(far.second)};
    link.rate_gbps = rate_gbps.value_or(link.rate_gbps);
    if (!rate_gbps) ++unrated_count_;
    records_.add_cable(std::move(link), port.line);
  }

  const IbSubnet& subnet_;
  const TextFile& file_;
  FabricRecords records_;
  std::map<End, const IbSubnet::Port*> ports_;
  std::size_t one_sided_count_ = 0;
  std::size_t unequal_rate_count_ = 0;
  std::size_t unrated_count_ = 0;
};

}  // namespace

std::optional<double> ib_rate_gbps(std::string_view width, std::string_view speed) {
  const auto lanes = parse_integer(width.substr(0, width.size() - 1));
  if (!width.ends_with('x') || !lanes || *lanes < 1 || *lanes > 12) return std::nullopt;
  for (const auto& [name, rate] : lane_rates_gbps)
    if (speed == name) return static_cast<double>(*lanes) * rate;
  return std::nullopt;
}

std::optional<std::pair<std::string_view, std::string_view>> ib_host_and_device(
    std::string_view description) {
  const auto words = split_words(description);
  if (words.size() != 2 || words[1].find_first_of("0123456789") == std::string_view::npos)
    return std::nullopt;
  return std::pair(words[0], words[1]);
}

Topology ib_fabric(const IbSubnet& subnet, const TextFile& file) {
  return IbFabricBuilder(subnet, file).build();
}

}  // namespace fabricscope
