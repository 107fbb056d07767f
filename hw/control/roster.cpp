#include "hw/control/roster.h"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "hw/host/stop_signal.h"
#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"

namespace fabricscope::hw {
namespace {

constexpr auto search_interval = std::chrono::milliseconds(250);
/// A host may lack a NIC for good.
constexpr auto lack_search_interval = std::chrono::seconds(2);
/// Long enough for a healthy agent, so that a restart costs one batch and no more.
constexpr auto search_wait = std::chrono::milliseconds(50);
constexpr auto stop_poll_time = std::chrono::milliseconds(20);

/// Whether the cluster file no longer asks for a NIC: all that it names is there without it.
bool is_deselected(const ClusterHost& host, const rpc::Response& response,
                   const EndpointInfo& nic) {
  if (!host.devices) return true;
  const rpc::Description& description = response.description();
  return response.error().empty() && description.problems().empty() && !host.devices->empty() &&
         description.nics_size() == std::ssize(*host.devices) &&
         std::ranges::count(description.nics(), nic.device, &rpc::Nic::device) == 0;
}

}  // namespace

Roster::Roster(const Fleet& fleet, std::span<const EndpointInfo> remembered, bool heeds_stop)
    : fleet_(fleet), hosts_(fleet.cluster().hosts.size()), heeds_stop_(heeds_stop) {
  const std::vector<ClusterHost>& hosts = fleet.cluster().hosts;
  std::map<std::string_view, std::size_t> host_named;
  for (std::size_t host = 0; host < hosts.size(); ++host) host_named[hosts[host].name] = host;
  std::vector<std::size_t> all(hosts.size());
  std::iota(all.begin(), all.end(), 0);
  const auto responses = await([&] { return fleet.describe(all); });
  for (const EndpointInfo& endpoint : remembered)
    if (const auto host = host_named.find(endpoint.server);
        host != host_named.end() &&
        !is_deselected(hosts[host->second], responses[host->second], endpoint))
      add_nic(host->second, endpoint.device, endpoint.interfaces.at(0).address);
  for (const std::size_t host : all) enrol(host, responses[host]);
  std::map<IpAddress, const RosterNic*> owners;
  for (const RosterNic& nic : nics_) {
    if (!nic.state) continue;
    const auto [owner, is_new] = owners.try_emplace(nic.address, &nic);
    if (!is_new)
      throw InputError(fmt::format(
          "{} of {} and {} of {} have the same address {}; list only the fabric's devices in the "
          "cluster file, each once",
          owner->second->device, hosts[owner->second->host].name, nic.device, hosts[nic.host].name,
          nic.address.text()));
  }
  if (owners.empty())
    throw RunError(fmt::format(
        "no agent offers a {} device; `fabricscope cluster status` shows each host, and "
        "`fabricscope cluster deploy` starts the agents",
        name_of(fleet.cluster().probe.transport)));
}

Roster::~Roster() {
  if (search_.valid()) fleet_.cancel();
}

void Roster::enrol(std::size_t host, const rpc::Response& response) {
  const std::string& name = fleet_.cluster().hosts[host].name;
  if (hosts_[host].nics.empty() && fleet_.cluster().hosts[host].devices)
    hosts_[host].lack = response.error();
  if (!response.error().empty())
    return log_warning(fmt::format("going on without {}: {}", name, response.error()));
  for (const std::string& problem : response.description().problems())
    log_warning(fmt::format("{}: {}; `fabricscope doctor` says more", name, problem));
  update(host, response.description());
}

void Roster::add_nic(std::size_t host, const std::string& device, const std::string& address) {
  const auto parsed = IpAddress::parse(address);
  if (!parsed) return;
  for (const std::size_t nic : hosts_[host].nics)
    if (nics_[nic].device == device) return;
  hosts_[host].nics.push_back(nics_.size());
  nics_.push_back({host, device, *parsed});
}

void Roster::update(std::size_t host, const rpc::Description& description) {
  hosts_[host].is_up = true;
  hosts_[host].incarnation = description.incarnation();
  hosts_[host].lack = description.problems().empty() ? "" : description.problems(0);
  for (const rpc::Nic& nic : description.nics()) add_nic(host, nic.device(), nic.address());
  for (const std::size_t index : hosts_[host].nics) {
    RosterNic& nic = nics_[index];
    nic.state.reset();
    for (const rpc::Nic& described : description.nics()) {
      const auto address = IpAddress::parse(described.address());
      if (described.device() != nic.device || !address) continue;
      nic.state = described;
      nic.address = *address;
    }
  }
}

void Roster::finish_search(std::chrono::milliseconds wait) {
  if (!search_.valid() || search_.wait_for(wait) != std::future_status::ready) return;
  const auto responses = search_.get();
  for (std::size_t i = 0; i < responses.size(); ++i) {
    if (!responses[i].error().empty()) continue;
    if (!is_up(sought_[i]))
      log_info(fmt::format("the agent of {} is back", fleet_.cluster().hosts[sought_[i]].name));
    update(sought_[i], responses[i].description());
  }
}

void Roster::lose(std::size_t nic) {
  if (!std::exchange(nics_[nic].state, std::nullopt)) return;
  next_search_ = {};
  log_warning(fmt::format("lost {} of {}: it was reset, removed or given another address",
                          nics_[nic].device, fleet_.cluster().hosts[nics_[nic].host].name));
}

void Roster::refresh() {
  finish_search({});
  const auto now = std::chrono::steady_clock::now();
  if (search_.valid() || now < next_search_) return;
  sought_.clear();
  const bool seeks_lacks = now >= next_lack_search_;
  if (seeks_lacks) next_lack_search_ = now + lack_search_interval;
  for (std::size_t host = 0; host < hosts_.size(); ++host) {
    const auto& own = hosts_[host].nics;
    if ((seeks_lacks && !hosts_[host].lack.empty()) ||
        !std::all_of(own.begin(), own.end(), [&](std::size_t nic) { return is_ready(nic); }))
      sought_.push_back(host);
  }
  if (sought_.empty()) return;
  const bool is_first_try = next_search_ == std::chrono::steady_clock::time_point();
  next_search_ = now + search_interval;
  search_ = std::async(std::launch::async, [this] { return fleet_.describe(sought_); });
  finish_search(is_first_try ? search_wait : search_wait / 5);
}

std::vector<rpc::Response> Roster::await(
    const std::function<std::vector<rpc::Response>()>& call) const {
  if (!heeds_stop_) return call();
  auto answers = std::async(std::launch::async, call);
  while (!wait_for_stop({}))
    if (answers.wait_for(stop_poll_time) == std::future_status::ready) return answers.get();
  fleet_.cancel();
  throw Stopped();
}

std::vector<rpc::Response> Roster::ask(std::vector<HostRequest> requests,
                                       std::chrono::milliseconds work) {
  std::vector<std::size_t> asked;
  for (HostRequest& request : requests) {
    request.request.set_incarnation(incarnation(request.host));
    asked.push_back(request.host);
  }
  std::vector<rpc::Response> responses =
      await([&] { return fleet_.ask(std::move(requests), work); });
  for (std::size_t i = 0; i < responses.size(); ++i) {
    if (responses[i].error().empty() || !std::exchange(hosts_[asked[i]].is_up, false)) continue;
    next_search_ = {};
    log_warning(fmt::format("lost the agent of {}: {}", fleet_.cluster().hosts[asked[i]].name,
                            responses[i].error()));
  }
  return responses;
}

}  // namespace fabricscope::hw
