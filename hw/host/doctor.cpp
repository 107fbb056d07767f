#include "hw/host/doctor.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <system_error>

#include "hw/transport/verbs_transport.h"
#include "model/basics/text.h"
#include "model/basics/units.h"

namespace fabricscope::hw {
namespace {

/// Queues and doorbells, which drivers lock beside the buffers.
constexpr std::uint64_t queue_memory_bytes = 256 << 10;

class DeviceExam {
 public:
  DeviceExam(const Machine& machine, const Device& device, std::vector<HostCheck>& checks)
      : machine_(machine),
        device_(device),
        netdev_(device.addresses.empty() ? "" : device.addresses.front().netdev),
        checks_(checks) {}

  void examine_rdma() {
    PortFacts facts;
    try {
      facts = machine_.options().open_port(device_.port)->facts();
    } catch (const std::system_error& error) {
      return fail("device", error.what(),
                  "give this user access to /dev/infiniband/uverbs*, and pass those devices into "
                  "any container");
    }
    if (!facts.is_ethernet)
      return fail("device", "an InfiniBand port", "choose RoCE devices; InfiniBand has no traces");
    pass("device", "RoCE, driver " + (device_.driver.empty() ? "unknown" : device_.driver));
    check_port(facts.is_active);
    check_address("gid", "RoCE v2 GID");
    check_mtu(facts.mtu_bytes);
    check_bond();
    check_steering();
    if (facts.clock.exists())
      pass("timestamps", fmt::format("from the NIC, at {} kHz", facts.clock.rate_khz));
    else
      warn("timestamps", "the NIC stamps no completions, so times include the host's scheduling",
           "expect tens of microseconds of jitter; giving the agent a core of its own helps");
  }

  void examine_interface() {
    pass("device", "network interface");
    const std::string state = net_file("operstate");
    check_port(state != "down" && state != "lowerlayerdown");
    check_address("address", "address");
    check_bond();
  }

 private:
  void pass(const std::string& name, const std::string& detail) {
    checks_.push_back({device_.name, name, "ok", detail});
  }
  void warn(const std::string& name, const std::string& detail, const std::string& remedy) {
    checks_.push_back({device_.name, name, "warning", detail, remedy});
  }
  void fail(const std::string& name, const std::string& detail, const std::string& remedy) {
    checks_.push_back({device_.name, name, "failed", detail, remedy});
  }
  std::string net_file(const std::string& name) const {
    return machine_.options().sysfs.read("class/net/" + netdev_ + "/" + name);
  }
  std::string netdev_word() const { return netdev_.empty() ? "INTERFACE" : netdev_; }

  void check_port(bool is_up) {
    if (is_up) return pass("port", "up");
    fail("port", "down",
         fmt::format("run `ip link set {} up`, then check the cable and the switch port",
                     netdev_word()));
  }

  void check_address(const std::string& name, const std::string& what) {
    if (device_.addresses.empty())
      return fail(name, "no routable " + what,
                  "give its interface an address: `ip address add ADDRESS/PREFIX dev INTERFACE`");
    pass(name, fmt::format("{} {} on {}", what, device_.addresses.front().address.text(), netdev_));
  }

  void check_mtu(std::uint32_t mtu_bytes) {
    const std::string detail = fmt::format("{} bytes", mtu_bytes);
    if (mtu_bytes >= payload_limit_bytes) return pass("mtu", detail);
    warn("mtu", detail + ", which limits probes and training traffic alike",
         fmt::format("if the switches take jumbo frames, run `ip link set {} mtu 4200`",
                     netdev_word()));
  }

  void check_bond() {
    const auto members = machine_.options().sysfs.physical_netdevs(netdev_);
    if (members.size() < 2) return pass("bond", "none");
    warn("bond", "traces cannot tell its members apart: " + join(members, ", "),
         "pass --lldp or a cabling plan, so that findings name all its cables");
  }

  void check_steering() {
    const Steering steering = steering_of_driver(device_.driver);
    if (steering == Steering::flow_label) return pass("steering", "by flow label");
    if (steering == Steering::queue_pool) return pass("steering", "by a pool of queue pairs");
    warn("steering", "this driver hides its UDP source port, so paths cannot be pinned",
         "use --backend udp to see the links above the leaf");
  }

  const Machine& machine_;
  const Device& device_;
  std::string netdev_;
  std::vector<HostCheck>& checks_;
};

HostCheck check_memlock(std::uint64_t allowed, std::uint64_t needed) {
  const std::string detail =
      fmt::format("{} needed, {} allowed", format_size(needed),
                  allowed == UINT64_MAX ? "any amount" : format_size(allowed));
  if (allowed >= needed) return {"", "memlock", "ok", detail};
  return {"", "memlock", "failed", detail,
          "add `* - memlock unlimited` to /etc/security/limits.conf and log in again, or set "
          "LimitMEMLOCK=infinity in the service"};
}

}  // namespace

std::uint64_t lockable_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  return geteuid() == 0 || limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX : limit.rlim_cur;
}

std::vector<HostCheck> examine_machine(const Machine& machine, TransportKind kind,
                                       std::span<const std::string> selectors,
                                       std::uint64_t memlock_bytes) {
  const bool is_verbs = kind == TransportKind::verbs;
  const DeviceChoice choice = machine.choose(kind, selectors);
  std::vector<HostCheck> checks;
  for (const std::string& selector : choice.unmatched)
    checks.push_back({selector, "device", "failed", "no device has this name, number or address",
                      is_verbs ? "`ibv_devices` lists the names" : "`ip address` lists the names"});
  if (choice.devices.empty() && selectors.empty())
    checks.push_back({"", "device", "failed",
                      is_verbs ? "no RDMA device" : "no network interface with an address",
                      is_verbs ? "load the NIC's RDMA driver and install ibverbs-providers, or use "
                                 "--backend udp"
                               : "give the fabric's interfaces addresses"});
  for (const Device& device : choice.devices) {
    DeviceExam exam(machine, device, checks);
    is_verbs ? exam.examine_rdma() : exam.examine_interface();
  }
  if (is_verbs && !choice.devices.empty()) {
    const std::uint64_t each =
        verbs_buffer_bytes(machine.options().max_payload_bytes) + queue_memory_bytes;
    checks.push_back(check_memlock(memlock_bytes, choice.devices.size() * each));
  }
  return checks;
}

}  // namespace fabricscope::hw
