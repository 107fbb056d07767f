// A stand-in for the Ascend driver's hccn_tool, to be called through a link in a host's folder. The
// file `npus` there has a line for each NPU: its id, address, netmask and interface, and the least
// time between its traces in ms. `lldpN` is what NPU N hears, and `statN` its counters.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "hw/net/tracer.h"

namespace {

using namespace fabricscope;
namespace fs = std::filesystem;

struct Port {
  std::string id;
  std::string address;
  std::string netmask;
  std::string netdev;
  int pause_ms = 0;
};

class Tool {
 public:
  Tool(fs::path folder, std::vector<std::string> words)
      : folder_(std::move(folder)), words_(std::move(words)) {}

  int run() {
    std::ifstream table(folder_ / "npus");
    while (table >> port_.id >> port_.address >> port_.netmask >> port_.netdev >> port_.pause_ms)
      if (port_.id == option("-i")) return answer();
    std::cerr << "no such device\n";
    return 1;
  }

 private:
  bool has(const std::string& word) const { return std::ranges::count(words_, word) > 0; }
  std::string option(const std::string& name, const std::string& fallback = "") const {
    const auto found = std::find(words_.begin(), words_.end() - 1, name);
    return found == words_.end() - 1 ? fallback : found[1];
  }
  static std::string content(const fs::path& path) {
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    return text;
  }

  int answer() const {
    if (has("-traceroute")) return has("reset") ? 0 : trace();
    const bool is_down = content("/sys/class/net/" + port_.netdev + "/carrier").starts_with('0');
    if (has("-ip"))
      std::cout << "ipaddr:" << port_.address << "\nnetmask:" << port_.netmask << "\n";
    else if (has("-link"))
      std::cout << "link status: " << (is_down ? "DOWN" : "UP") << "\n";
    else if (has("-speed"))
      std::cout << "Speed: 200000 Mb/s\n";
    else if (has("-stat"))
      std::cout << "packet statistics:\nmac_rx_pfc_pkt_num:0\n"
                << content(folder_ / ("stat" + port_.id));
    else if (has("-lldp"))
      std::cout << content(folder_ / ("lldp" + port_.id));
    else
      return 1;
    return 0;
  }

  int trace() const {
    const fs::path mark = folder_ / ("traced" + port_.id);
    if (fs::exists(mark) && fs::file_time_type::clock::now() - fs::last_write_time(mark) <
                                std::chrono::milliseconds(port_.pause_ms)) {
      std::ofstream(folder_ / "misuse") << "traces too close together\n";
      return 1;
    }
    const std::string random_port = std::to_string(33434 + getpid() % 1000);
    const hw::UdpFlow flow{
        .source = IpAddress::parse(port_.address).value_or(IpAddress()),
        .destination = IpAddress::parse(option("-d")).value_or(IpAddress()),
        .source_port = static_cast<std::uint16_t>(std::stoi(option("-sport"))),
        .destination_port = static_cast<std::uint16_t>(std::stoi(option("-dport", random_port))),
        .netdev = port_.netdev};
    const auto hop_limit = static_cast<std::uint32_t>(std::stoi(option("-m", "30")));
    hw::Hops hops = hw::trace_flows({&flow, 1}, {.max_hops = hop_limit,
                                                 .timeout = std::chrono::milliseconds(5)})
                        .front()
                        .value_or(hw::Hops());
    hops.resize(hop_limit);
    std::cout << "traceroute to " << option("-d") << " (" << option("-d") << "), " << hop_limit
              << " hops max, 60 byte packets\n";
    for (std::size_t at = 0; at < hops.size(); ++at) {
      const std::optional<IpAddress>& hop = hops[at];
      std::cout << " " << at + 1 << "  "
                << (hop ? hop->text() + " (" + hop->text() + ")  0.1 ms" : "* * *") << "\n";
    }
    std::ofstream(mark) << "\n";
    return 0;
  }

  fs::path folder_;
  std::vector<std::string> words_;
  Port port_;
};

}  // namespace

int main(int argc, char** argv) {
  return Tool(fs::path(argv[0]).parent_path(), {argv, argv + argc}).run();
}
