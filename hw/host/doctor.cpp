#include "hw/host/doctor.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "hw/host/self_test.h"
#include "hw/transport/verbs_transport.h"
#include "model/basics/text.h"
#include "model/basics/units.h"

namespace fabricscope::hw {
namespace {

/// Queues and doorbells, which drivers lock beside the buffers.
constexpr std::uint64_t queue_memory_bytes = 256 << 10;
/// RS(544,514), the code of links from 50 Gb/s a lane, loses frames from about 2.4e-4 on.
constexpr double worrying_corrected_share = 1e-4;

class DeviceExam {
 public:
  DeviceExam(const Machine& machine, const Exam& exam, const Device& device,
             std::vector<HostCheck>& checks)
      : machine_(machine),
        exam_(exam),
        device_(device),
        netdev_(device.netdev()),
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
    if (facts.link_layer == LinkLayer::infiniband)
      return fail("device", "an InfiniBand port", "choose RoCE devices; InfiniBand has no traces");
    if (facts.link_layer == LinkLayer::other)
      return fail("device", "no RoCE port: like EFA, it has a transport of its own",
                  "choose RoCE devices, or use --backend udp");
    pass("device", "RoCE, driver " + (device_.driver.empty() ? "unknown" : device_.driver));
    check_port(facts.is_active);
    check_address("gid", "RoCE v2 GID");
    check_mtu(facts.mtu_bytes);
    check_bond();
    check_steering();
    check_host_side();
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
    check_host_side();
  }

  void examine_npu() {
    try {
      exam_.open_npu(device_);
      pass("device", "an NPU that answers pings");
    } catch (const std::runtime_error& error) {
      fail("device", error.what(),
           "stop any other program that pings from it; while an agent runs, use --cluster");
    }
    const RawCounters readings = machine_.hccn_tool().counters(device_);
    const auto rate = readings.find(std::string(port_rate_reading));
    if (rate != readings.end() && rate->second == 0)
      fail("port", "down", "check the cable and the switch port");
    else
      pass("port", rate == readings.end() ? "not reported" : "up");
    pass("address", device_.addresses.front().address.text());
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

  void check_host_side() {
    if (device_.addresses.empty()) return;
    check_packet();
    check_reverse_path_filter();
    if (const auto share = corrected_bit_share(machine_.counters(device_));
        share > worrying_corrected_share)
      warn("fec", fmt::format("{:.1e} of all received bits needed correction", share.value_or(0)),
           "clean or replace the cable and its transceivers before it loses frames");
  }

  void check_packet() {
    try {
      if (send_to_self(machine_, exam_.kind, device_, exam_.marking))
        return pass("packet", "one sent to its own address came back");
      warn("packet", "one sent to its own address did not come back",
           "see that the port is up and has a route; a NIC that forbids loopback may still probe");
    } catch (const std::runtime_error& error) {
      fail("packet", error.what(),
           device_.driver.starts_with("hns")
               ? "hns takes service levels up to 7, and its HIP08 has no UD queue pairs: there use "
                 "--backend udp"
               : "check probe.traffic_class and probe.service_level, or use --backend udp");
    }
  }

  void check_reverse_path_filter() {
    const auto setting = [&](const std::string& name) {
      return machine_.options().sysctl.read("net/ipv4/conf/" + name + "/rp_filter");
    };
    if (netdev_ == "lo" || !device_.addresses.front().address.is_v4() ||
        std::max(setting("all"), setting(netdev_)) != "1")
      return;
    warn(
        "rp_filter",
        "strict: answers to traces are dropped unless the route to the switch leaves by " + netdev_,
        fmt::format("run `sysctl net.ipv4.conf.{}.rp_filter=2`", netdev_));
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
    warn("bond", "traces cannot tell its members apart, so it pins no path: " + join(members, ", "),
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
  const Exam& exam_;
  const Device& device_;
  std::string netdev_;
  std::vector<HostCheck>& checks_;
};

struct Hints {
  void (DeviceExam::*examine)();
  const char* listing;
  const char* absence;
  const char* remedy;
};

constexpr std::array<Hints, 3> hints_by_kind{
    {{&DeviceExam::examine_rdma, "`ibv_devices` lists the names", "no RDMA device",
      "load the NIC's RDMA driver and install ibverbs-providers, or use --backend udp"},
     {&DeviceExam::examine_interface,
      "`ip address` lists the names; for a loopback interface, give an address",
      "no network interface with an address", "give the fabric's interfaces addresses"},
     {&DeviceExam::examine_npu, "`hccn_tool -i N -ip -g` shows an NPU's address",
      "no NPU with an address", "install the Ascend driver, and give the NPUs' ports addresses"}}};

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

std::vector<HostCheck> examine_machine(const Machine& machine, const Exam& exam) {
  const Hints& hints = hints_by_kind[static_cast<std::size_t>(exam.kind)];
  const DeviceChoice choice = machine.choose(exam.kind, exam.selectors);
  if (!choice.problem.empty()) return {{"", "device", "failed", choice.problem, hints.remedy}};
  std::vector<HostCheck> checks;
  for (const std::string& selector : choice.unmatched)
    checks.push_back({selector, "device", "failed", "no device has this name, number or address",
                      hints.listing});
  if (choice.devices.empty() && choice.unmatched.empty())
    checks.push_back({"", "device", "failed", hints.absence, hints.remedy});
  for (const Device& device : choice.devices)
    (DeviceExam(machine, exam, device, checks).*hints.examine)();
  if (exam.kind == TransportKind::ascend && geteuid() != 0)
    checks.push_back({"", "user", "failed", "hccn_tool traces only for root", "log in as root"});
  if (exam.kind == TransportKind::verbs && !choice.devices.empty()) {
    const std::uint64_t each =
        verbs_buffer_bytes(machine.options().max_payload_bytes) + queue_memory_bytes;
    checks.push_back(check_memlock(exam.memlock_bytes, choice.devices.size() * each));
  }
  return checks;
}

}  // namespace fabricscope::hw
