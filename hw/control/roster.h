#pragma once

#include <functional>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "hw/control/fleet.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::hw {

struct RosterNic {
  std::size_t host = 0;
  std::string device;
  IpAddress address;
  /// As its agent last described it. Nothing where that has never listed it, or no longer does.
  std::optional<rpc::Nic> state;
};

/// The cluster's NICs, and which agents answer. One that fails is left alone, so that it delays no
/// further call, and is sought in the background until it is back.
class Roster {
 public:
  /// Throws RunError where no agent offers a NIC. `remembered` endpoints are listed even if their
  /// agents are silent now.
  Roster(const Fleet& fleet, std::span<const EndpointInfo> remembered, bool heeds_stop);
  ~Roster();
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;

  /// The order never changes. Those that an agent offers later are added at the end.
  const std::vector<RosterNic>& nics() const { return nics_; }
  bool is_ready(std::size_t nic) const { return nics_[nic].state && is_up(nics_[nic].host); }
  std::size_t host_count() const { return hosts_.size(); }
  bool is_up(std::size_t host) const { return hosts_[host].is_up; }
  std::uint64_t incarnation(std::size_t host) const { return hosts_[host].incarnation; }
  /// Why a host may have NICs that are not listed. Empty where it has none.
  const std::string& lack(std::size_t host) const { return hosts_[host].lack; }

  /// From now on `ask` throws Stopped as soon as a StopSignal has noted a signal.
  void heed_stop() { heeds_stop_ = true; }
  /// Its agent has lost the device, which is sought like an agent.
  void lose(std::size_t nic);
  /// Takes in the agents that have come back, and looks for the others again.
  void refresh();
  /// Like Fleet::ask, for the incarnations last seen. A host that fails is down from then on.
  std::vector<rpc::Response> ask(std::vector<HostRequest> requests,
                                 std::chrono::milliseconds work = {});

 private:
  struct HostState {
    bool is_up = false;
    std::uint64_t incarnation = 0;
    std::vector<std::size_t> nics;
    std::string lack;
  };

  void enrol(std::size_t host, const rpc::Response& response);
  void add_nic(std::size_t host, const std::string& device, const std::string& address);
  void update(std::size_t host, const rpc::Description& description);
  std::vector<rpc::Response> await(const std::function<std::vector<rpc::Response>()>& call) const;
  void finish_search(std::chrono::milliseconds wait);

  const Fleet& fleet_;
  std::vector<HostState> hosts_;
  std::vector<RosterNic> nics_;
  bool heeds_stop_;
  std::vector<std::size_t> sought_;
  std::chrono::steady_clock::time_point next_search_;
  std::chrono::steady_clock::time_point next_lack_search_;
  std::future<std::vector<rpc::Response>> search_;
};

}  // namespace fabricscope::hw
