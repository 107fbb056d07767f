#include "analysis/diagnosis/link_rounds.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/diagnosis/replay.h"
#include "analysis/diagnosis/solver/footprints.h"
#include "model/io/csv.h"
#include "model/routing/shortest_paths.h"

namespace fabricscope {
namespace {

/// Splits one round's sums along probes. It factors anew only when the probes change.
class RoundSplitter {
 public:
  explicit RoundSplitter(diagnosing::Footprints& footprints, std::uint32_t link_count)
      : footprints_(footprints), link_count_(link_count) {}

  void add(const PlannedProbe& probe, double sum) {
    probes_.push_back(&probe);
    sums_.push_back(sum);
  }

  std::vector<std::optional<double>> take() {
    std::vector<std::optional<double>> values(link_count_);
    if (probes_.empty()) return values;
    if (!solver_ || probes_ != factored_) {
      std::vector<std::vector<diagnosing::LinkTerm>> rows;
      for (const PlannedProbe* probe : probes_) rows.push_back(footprints_.links(*probe));
      solver_.emplace(link_count_, rows);
    }
    const std::vector<double> solved = solver_->solve_robustly(std::exchange(sums_, {}));
    factored_ = std::exchange(probes_, {});
    for (LinkId link = 0; link < link_count_; ++link)
      if (solver_->determines(link)) values[link] = solved[link];
    return values;
  }

 private:
  diagnosing::Footprints& footprints_;
  std::uint32_t link_count_;
  std::vector<const PlannedProbe*> probes_;
  std::vector<double> sums_;
  std::vector<const PlannedProbe*> factored_;
  std::optional<diagnosing::LeastSquares> solver_;
};

}  // namespace

std::string link_rounds_csv(const Plan& plan, std::span<const Measurement> measurements,
                            std::shared_ptr<const PathSpace> routes) {
  const Topology& topology = *plan.topology;
  const diagnosing::Sites sites(topology, {});
  diagnosing::Footprints footprints(
      {plan.topology, routes ? std::move(routes) : shortest_paths(plan.topology)}, sites);
  RoundSplitter delays(footprints, topology.link_count());
  RoundSplitter losses(footprints, topology.link_count());
  CsvWriter table({"round", "link", "delay_ns", "pass_rate"});
  measurements = valid_rows(measurements);
  for (auto row = measurements.begin(); row != measurements.end();) {
    const std::uint32_t round = row->round;
    for (; row != measurements.end() && row->round == round; ++row) {
      const PlannedProbe& probe =
          *std::ranges::lower_bound(plan.probes, row->probe, {}, &PlannedProbe::id);
      const ProbeResult& result = row->result;
      if (probe.role != ProbeRole::standing || result.status != ProbeStatus::ok ||
          result.answered() == 0)
        continue;
      losses.add(probe, std::log(static_cast<double>(result.sent) / result.answered()));
      // Only the mean adds up over a spray.
      const auto time = probe.footprint == Footprint::pinned ? result.rtt_p50 : result.rtt_mean;
      if (time) delays.add(probe, to_ns(*time));
    }
    const auto delays_ns = delays.take();
    const auto hazards = losses.take();
    for (LinkId link = 0; link < topology.link_count(); ++link) {
      const bool is_one_cable = sites.cables(sites.link(sites.of_link(link))).size() == 1;
      table.integer(round).text(topology.link(link).name);
      const std::optional<double> delay_ns = is_one_cable ? delays_ns[link] : std::nullopt;
      const std::optional<double> hazard = is_one_cable ? hazards[link] : std::nullopt;
      delay_ns ? table.number(std::round(*delay_ns * 10) / 10) : table.empty();
      hazard ? table.number(std::round(std::exp(-std::max(*hazard, 0.0)) * 1e6) / 1e6)
             : table.empty();
    }
  }
  return table.take();
}

}  // namespace fabricscope
