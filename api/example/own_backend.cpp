// Discovers and monitors a fabric through a backend of your own. This one only pretends: it has 12
// NICs under 4 leaves and 2 spines, and the cable from leaf 1 to spine 0 loses a tenth of its
// packets. Yours would call your hosts' agents.

#include <fabricscope/probing.h>

#include <algorithm>
#include <iostream>

namespace fs = fabricscope::v1;

namespace {

class ToyBackend : public fs::Backend {
 public:
  std::vector<fs::Nic> nics() override {
    std::vector<fs::Nic> all;
    for (std::uint32_t nic = 0; nic < 12; ++nic) {
      const std::string host = "host" + std::to_string(nic);
      all.push_back({host + "/eth0", host, address(0, leaf_of(nic), nic)});
    }
    return all;
  }

  /// A switch answers from the port on which the packet arrived.
  std::vector<fs::Trace> trace(const std::vector<fs::Flow>& flows) override {
    std::vector<fs::Trace> traces;
    for (const fs::Flow& flow : flows) {
      std::vector<std::string>& hops = traces.emplace_back().hops;
      hops.push_back(address(1, leaf_of(flow.src), flow.src));
      if (leaf_of(flow.src) == leaf_of(flow.dst)) continue;
      hops.push_back(address(2, spine_of(flow), leaf_of(flow.src)));
      hops.push_back(address(3, leaf_of(flow.dst), spine_of(flow)));
    }
    return traces;
  }

  std::vector<fs::PingResult> ping(const std::vector<fs::Ping>& pings,
                                   const fs::PingTiming& /*timing*/) override {
    std::vector<fs::PingResult> results;
    for (const fs::Ping& ping : pings) {
      const fs::Flow back{ping.flow.dst, ping.flow.src, ping.reply_source_port};
      const std::uint32_t delivered = arriving(ping.flow, ping.packet_count);
      fs::PingResult& result = results.emplace_back();
      result.sent_count = ping.packet_count;
      result.delivered_count = delivered;
      result.received_count = ping.is_one_way ? delivered : arriving(back, delivered);
      if (!ping.is_one_way)
        result.round_trips_ns.assign(result.received_count,
                                     leaf_of(back.src) == leaf_of(back.dst) ? 4000 : 8000);
    }
    return results;
  }

  /// Its own clock lets the rounds pass at once.
  std::int64_t now_ns() override { return now_ns_; }
  void wait_until_ns(std::int64_t moment_ns) override { now_ns_ = std::max(now_ns_, moment_ns); }

 private:
  static std::uint32_t leaf_of(std::uint32_t nic) { return nic / 3; }
  static std::uint32_t spine_of(const fs::Flow& flow) {
    return (flow.src + flow.dst + flow.source_port) % 2;
  }
  static std::string address(std::uint32_t tier, std::uint32_t node, std::uint32_t port) {
    return "10." + std::to_string(tier) + "." + std::to_string(node) + "." +
           std::to_string(port + 1);
  }

  std::uint32_t arriving(const fs::Flow& flow, std::uint32_t count) {
    if (spine_of(flow) != 0 || (leaf_of(flow.src) == 1) == (leaf_of(flow.dst) == 1)) return count;
    const std::uint32_t lost_before = crossed_count_ / 10;
    crossed_count_ += count;
    return count - (crossed_count_ / 10 - lost_before);
  }

  std::int64_t now_ns_ = 0;
  std::uint32_t crossed_count_ = 0;
};

}  // namespace

int main() {
  try {
    ToyBackend backend;
    const fs::Discovery found = fs::discover(backend);
    std::cout << found.spec << '\n';
    fs::Monitor monitor(found.fabric, backend);
    for (int round = 0; round < 5; ++round)
      for (const fs::Finding& finding : monitor.run_round()) std::cout << finding.description;
    std::cout << monitor.diagnosis().probes().size() << " probes a round\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
