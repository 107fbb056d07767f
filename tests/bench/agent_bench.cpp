// The cost of a real fabricscope-agent process that sends 1,000 udp probes a second on loopback and
// answers as many, under a controller with TLS. Each case runs for FABRICSCOPE_BENCH_SECONDS, or
// 300.
#include <benchmark/benchmark.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "hw/cluster/certificates.h"
#include "hw/control/controller.h"
#include "model/basics/error.h"
#include "model/basics/process.h"
#include "model/io/files.h"
#include "tests/support/local_cluster.h"

namespace fabricscope::hw {
namespace {

using namespace std::chrono_literals;

/// Takes the place of a local cluster's first agent.
class AgentProcess {
 public:
  AgentProcess(const Cluster& cluster, std::chrono::seconds lifetime) {
    const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../..";
    const ClusterHost& host = cluster.hosts[0];
    const std::string pid_file = folder_.file("pid");
    const ProcessSpec spec{
        .arguments = {build / "bin/fabricscope-agent", "--listen",
                      host_and_port(host.address, host.agent_port), "--device", "127.0.1.1",
                      "--udp-port", "0", "--pid-file", pid_file, "--tls-dir",
                      host_tls_directory(cluster.tls_directory.value_or(""), host.name)},
        .timeout = 2 * lifetime + 60s};
    run_ = std::async(std::launch::async, run_process, spec);
    while (!path_exists(pid_file))
      if (run_.wait_for(10ms) == std::future_status::ready) throw RunError(run_.get().errors);
    id_ = std::stoi(read_text_file(pid_file).text);
  }
  ~AgentProcess() { kill(id_, SIGTERM); }

  double cpu_seconds() const {
    clockid_t clock{};
    timespec used{};
    clock_getcpuclockid(id_, &clock);
    clock_gettime(clock, &used);
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
  }

  double resident_mb() const {
    double total_pages = 0;
    double resident_pages = 0;
    std::ifstream("/proc/" + std::to_string(id_) + "/statm") >> total_pages >> resident_pages;
    return resident_pages * getpagesize() / 1e6;
  }

 private:
  TempDir folder_;
  std::future<ProcessResult> run_;
  pid_t id_ = 0;
};

void agent_at_1000_probes_a_second(benchmark::State& state) {
  const char* given = std::getenv("FABRICSCOPE_BENCH_SECONDS");
  const int tenth = std::max(1, (given ? std::stoi(given) : 300) / 10);
  LocalCluster agents({});
  agents.stop(0);
  const AgentProcess agent(agents.cluster(), 10s * tenth);
  Controller controller(agents.cluster());
  std::vector<Probe> probes;
  for (SourcePort port = 0xc001; port <= 0xc00a; ++port)
    probes.insert(probes.end(), {{{0}, {1}, port, port, 100}, {{1}, {0}, port, port, 100}});

  std::vector<double> cpu_seconds{agent.cpu_seconds()};
  std::vector<double> resident_mb;
  double received_count = 0;
  for ([[maybe_unused]] auto once : state) {
    const Instant start = controller.now();
    for (int second = 1; second <= 10 * tenth; ++second) {
      const BatchTiming timing{500ms, state.range(0) * 1ms, static_cast<std::uint64_t>(second)};
      for (const ProbeResult& result : controller.run(probes, timing))
        received_count += result.received;
      controller.read_counters();
      controller.wait_until(start + second * 1s);
      if (second % tenth != 0) continue;
      cpu_seconds.push_back(agent.cpu_seconds());
      resident_mb.push_back(agent.resident_mb());
    }
  }
  state.counters["probes_per_second"] = received_count / 2 / (10 * tenth);
  state.counters["cpu_percent"] = 10 * (cpu_seconds[10] - cpu_seconds[0]) / tenth;
  state.counters["cpu_percent_first_tenth"] = 100 * (cpu_seconds[1] - cpu_seconds[0]) / tenth;
  state.counters["cpu_percent_last_tenth"] = 100 * (cpu_seconds[10] - cpu_seconds[9]) / tenth;
  state.counters["resident_mb_first_tenth"] = resident_mb.front();
  state.counters["resident_mb_last_tenth"] = resident_mb.back();
}
// A standing batch takes 70% of its round on average.
BENCHMARK(agent_at_1000_probes_a_second)
    ->ArgName("spread_ms")
    ->Arg(0)
    ->Arg(700)
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace fabricscope::hw
