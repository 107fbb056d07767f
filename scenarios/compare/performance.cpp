#include "scenarios/compare/performance.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/basics/progress.h"
#include "model/basics/random.h"
#include "model/basics/text.h"
#include "model/graph/link_roles.h"
#include "scenarios/compare/limit.h"
#include "sim/traffic/input/request.h"
#include "sim/traffic/library/all_pairs.h"
#include "sim/traffic/size_sweep.h"
#include "topologies/hardware/hardware.h"

namespace fabricscope {
namespace {

/// A larger all-to-all of flows is timed by its busiest link, which needs no memory for its flows.
constexpr std::size_t most_simulated_endpoints = 256;
/// Unless a count is given, fewer seeds are tried where all-to-all would route more paths.
constexpr double most_seed_paths = 3.4e8;
/// The same for the draws of failed links, whose routes cost more.
constexpr double most_draw_paths = 7e7;
constexpr std::uint64_t smallest_swept_bytes = 1024;
constexpr std::uint32_t sweep_factor = 32;

using MaybeNumber = std::optional<double>;

MaybeNumber ratio_of(MaybeNumber above, MaybeNumber below) {
  return above && below > 0.0 ? MaybeNumber(*above / below.value_or(1)) : std::nullopt;
}

/// Random links outside the scale-up network, but never a node's last link in a plane.
std::vector<LinkId> links_to_fail(const Topology& topology, double fraction, std::uint64_t seed) {
  std::map<std::pair<NodeId, PlaneId>, std::uint32_t> degrees;
  std::vector<LinkId> links;
  for (LinkId id = 0; id < topology.link_count(); ++id) {
    const Link& link = topology.link(id);
    if (is_scale_up(link)) continue;
    ++degrees[{link.a, link.plane}];
    ++degrees[{link.b, link.plane}];
    links.push_back(id);
  }
  Random(seed).shuffle(links);
  const double wanted = std::max(1.0, std::round(fraction * static_cast<double>(links.size())));
  std::vector<LinkId> failed;
  for (const LinkId id : links) {
    const Link& link = topology.link(id);
    std::uint32_t& at_a = degrees[{link.a, link.plane}];
    std::uint32_t& at_b = degrees[{link.b, link.plane}];
    if (at_a < 2 || at_b < 2 || static_cast<double>(failed.size()) >= wanted) continue;
    --at_a;
    --at_b;
    failed.push_back(id);
  }
  std::ranges::sort(failed);
  return failed;
}

class PerformanceWriter {
 public:
  PerformanceWriter(JsonWriter& json, const Fabric& fabric, const Study& study,
                    std::vector<std::string>& notes)
      : json_(json),
        fabric_(fabric),
        topology_(*fabric.topology),
        study_(study),
        notes_(notes),
        scheduler_(fabric, study.seed, study.library),
        rank_count_(topology_.endpoints().size()),
        seed_count_(hashes_flows(fabric)
                        ? study.seed_count.value_or(affordable_count(most_seed_paths))
                        : 1) {
    if (!study.seed_count && hashes_flows(fabric) && seed_count_ < usual_seed_count)
      notes.push_back(
          fmt::format("{} tried, to save time on so large a fabric; --seed-count asks for more",
                      count_of(seed_count_, "hash seed")));
    if (study.includes(StudyPart::failures)) draw_failures();
    json.field("library", study.library.name);
    json.field("qp_count", study.library.qp_count);
    json.field("seed_count", seed_count_);
    json.field("failed_link_count", draws_.empty() ? 0 : draws_.front().size());
    json.field("draw_count", draws_.size());
  }

  std::vector<double> write_all_to_all() {
    const auto time_ns = [&](std::uint64_t seed, std::span<const LinkId> failed) {
      if (!simulates_all_to_all()) return busiest_link_ns(seed, failed);
      return time_of(program_of(Pattern::all_to_all, study_.all_to_all_bytes), seed, failed);
    };
    const bool is_run = study_.includes(StudyPart::all_to_all);
    const auto bits = static_cast<double>((rank_count_ - 1) * study_.all_to_all_bytes) * 8;
    const MaybeNumber healthy_ns = write_bandwidth("all_to_all", is_run, bits, time_ns);
    if (is_run)
      json_.field("all_to_all_method", simulates_all_to_all() ? "simulated" : "busiest-link");
    if (is_run && simulates_all_to_all()) busiest_link_ns(study_.seed, {});
    if (healthy_ns && !all_to_all_load_.used().empty())
      limits_.insert(limits_.begin(),
                     all_to_all_limit(fabric_, study_, all_to_all_load_, *healthy_ns));
    return utilization_;
  }

  void write_all_reduce() {
    const bool is_run = study_.includes(StudyPart::all_reduce);
    const TrafficProgram program =
        is_run ? program_of(Pattern::all_reduce, study_.all_reduce_bytes) : TrafficProgram();
    const auto count = static_cast<double>(rank_count_);
    const double bits = static_cast<double>(study_.all_reduce_bytes) * 16 * (count - 1) / count;
    write_bandwidth("all_reduce", is_run, bits,
                    [&](std::uint64_t seed, std::span<const LinkId> failed) {
                      return time_of(program, seed, failed);
                    });
    if (!is_run) return;
    if (limits_.empty() && !bottleneck_.empty())
      limits_.push_back("the busiest link of all-reduce is " + bottleneck_);
    json_.field("all_reduce_algorithm", TrafficReport{topology_, program, {}, true}.algorithm());
    if (study_.is_detailed) write_sizes();
  }

  void write_workload(const std::string& file) {
    const Progress progress("workload");
    const TrafficProgram program =
        build_program({.workload_files = {file}, .seed = study_.seed}, scheduler_);
    TrafficResult result = simulate(program, study_.seed, {});
    try_seeds(fabric_, program, {study_.network, study_.seed},
              hashes_flows(fabric_) ? study_.seed_count : std::nullopt, result);
    const TrafficReport report{topology_, program, result};
    json_.field("workload_ns", result.completion);
    if (const auto& times = result.completions_by_seed; times.size() > 1) {
      json_.field("workload_min_ns", std::ranges::min(times));
      json_.field("workload_max_ns", std::ranges::max(times));
    }
    json_.field("workload_bound_ns", result.bound);
    json_.field("exposed_communication_ns", result.exposed_communication);
    write_phases(json_, report);
    workload_warnings_ = result.warnings;
    if (!result.completion) notes_.push_back("workload: " + unfinished_summary(report));
    if (std::string limit = workload_limit(report); result.completion && !limit.empty())
      limits_.push_back(std::move(limit));
  }

  void write_remarks() {
    json_.field("limit", limits_.empty() ? std::nullopt : std::optional(join(limits_, "; ")));
    if (!limits_.empty())
      std::ranges::move(switch_warnings(topology_), std::inserter(warnings_, warnings_.end()));
    for (const std::string& warning : workload_warnings_)
      if (!scheduler_.warnings().contains(warning)) warnings_.insert(warning);
    notes_.insert(notes_.end(), scheduler_.warnings().begin(), scheduler_.warnings().end());
    json_.field("warnings", std::vector<std::string>(warnings_.begin(), warnings_.end()));
  }

 private:
  void draw_failures() {
    const std::uint32_t count = study_.draw_count.value_or(affordable_count(most_draw_paths));
    for (std::uint32_t i = 0; i < count; ++i)
      if (auto links = links_to_fail(topology_, study_.failed_fraction, study_.seed + i);
          !links.empty())
        draws_.push_back(std::move(links));
    if (!study_.draw_count && !draws_.empty() && count < usual_seed_count)
      notes_.push_back(fmt::format(
          "{} of failed links tried, to save time on so large a fabric; --draw-count asks for more",
          count_of(count, "draw")));
  }

  /// How often all-to-all can be routed within so many paths.
  std::uint32_t affordable_count(double most_paths) const {
    if (!study_.includes(StudyPart::all_to_all)) return usual_seed_count;
    const auto is_network = [&](ArcId arc) { return !is_scale_up(topology_.link(link_of(arc))); };
    const auto port_count =
        std::ranges::count_if(topology_.arcs_from(topology_.endpoints().front()), is_network);
    const auto path_count =
        static_cast<double>(rank_count_ * rank_count_ * study_.library.qp_count * port_count);
    return static_cast<std::uint32_t>(
        std::clamp<double>(most_paths / (path_count + 1), 1, usual_seed_count));
  }

  bool simulates_all_to_all() const {
    return rank_count_ <= most_simulated_endpoints || study_.network.model == ModelKind::frame;
  }

  TrafficProgram program_of(Pattern pattern, std::uint64_t size_bytes) {
    TrafficRequest request{.pattern = pattern, .size_bytes = size_bytes, .seed = study_.seed};
    if (is_collective(pattern)) request.algorithm = study_.algorithm;
    return build_program(request, scheduler_);
  }

  TrafficResult simulate(const TrafficProgram& program, std::uint64_t seed,
                         std::span<const LinkId> failed) const {
    TrafficOptions options{study_.network, seed};
    for (const LinkId link : failed)
      options.faults.push_back({.kind = &fault_kind("link_down"), .link = link});
    return simulate_traffic(fabric_, program, options);
  }

  /// Keeps the warnings of the healthy fabric's first seed, and of any run that does not finish.
  MaybeNumber time_of(const TrafficProgram& program, std::uint64_t seed,
                      std::span<const LinkId> failed) {
    const TrafficResult result = simulate(program, seed, failed);
    if ((seed == study_.seed && failed.empty()) || !result.completion)
      for (const std::string& warning : result.warnings)
        if (!scheduler_.warnings().contains(warning)) warnings_.insert(warning);
    if (seed == study_.seed && failed.empty() && result.completion)
      bottleneck_ = TrafficReport{topology_, program, result}.bottleneck();
    return result.completion ? MaybeNumber(to_ns(*result.completion)) : std::nullopt;
  }

  /// The first call settles whether flows take PXN, as `traffic` does.
  MaybeNumber busiest_link_ns(std::uint64_t seed, std::span<const LinkId> failed) {
    const Fabric routed{fabric_.topology,
                        failed.empty() ? fabric_.paths : fabric_.paths->without(failed)};
    std::vector<bool> choices{is_relayed_.value_or(false)};
    if (!is_relayed_ && study_.library.nccl) choices = {study_.library.nccl->has_pxn};
    if (!is_relayed_ && !study_.library.nccl && scheduler_.servers().has_rails())
      choices = {false, true};
    MaybeNumber best;
    for (const bool is_relayed : choices) {
      StepEstimator estimator(routed, seed);
      estimator.set_failed(failed);
      const MaybeNumber time_ns =
          AllPairs(scheduler_, study_.all_to_all_bytes, is_relayed).time_ns(estimator);
      if (!time_ns || (best && *time_ns >= 0.99 * *best)) continue;
      best = time_ns;
      is_relayed_ = is_relayed;
      if (seed == study_.seed && failed.empty()) keep_utilization(estimator.load(), *time_ns);
    }
    return best;
  }

  void keep_utilization(const ResourceTally& load, double time_ns) {
    all_to_all_load_ = load;
    utilization_.clear();
    for (LinkId link = 0; link < topology_.link_count(); ++link) {
      const double bytes = std::max(load[forward_arc(link)], load[backward_arc(link)]);
      utilization_.push_back(std::round(bytes * 8e3 / topology_.link(link).rate_gbps / time_ns) /
                             1e3);
    }
  }

  /// `bits` is what one endpoint sends at least, so that the result compares with its injection.
  /// Returns the time of the healthy fabric.
  template <typename TimeNs>
  MaybeNumber write_bandwidth(const std::string& key, bool is_run, double bits,
                              const TimeNs& time_ns) {
    Progress progress(key, "run", seed_count_ + draws_.size());
    const MaybeNumber first = is_run ? time_ns(study_.seed, {}) : std::nullopt;
    MaybeNumber fastest = first;
    MaybeNumber slowest = first;
    for (std::uint32_t i = 1; first && i < seed_count_; ++i) {
      progress.set(i);
      const MaybeNumber time = time_ns(study_.seed + i, {});
      fastest = std::min(fastest, time);
      slowest = std::max(slowest, time);
    }
    std::vector<double> slowdowns;
    for (std::size_t i = 0; first && i < draws_.size(); ++i) {
      progress.set(seed_count_ + i);
      slowdowns.push_back(ratio_of(time_ns(study_.seed, draws_[i]), first).value_or(INFINITY));
    }
    json_.field(key + "_ns", first);
    json_.field(key + "_gbps", ratio_of(bits, first));
    json_.field(key + "_min_gbps", ratio_of(bits, slowest));
    json_.field(key + "_max_gbps", ratio_of(bits, fastest));

    std::string name = key;
    std::ranges::replace(name, '_', '-');
    if (is_run && !first)
      notes_.push_back(
          name + " cannot finish: " +
          (warnings_.empty() ? "some endpoints have no route to each other" : "see the warnings"));
    write_slowdowns(key, name, std::move(slowdowns));
    return first;
  }

  /// A draw that loses traffic is infinitely slow, which is written as null.
  void write_slowdowns(const std::string& key, std::string_view name,
                       std::vector<double> slowdowns) {
    if (const auto lost_count = std::ranges::count(slowdowns, INFINITY); lost_count > 0)
      notes_.push_back(
          fmt::format("{} loses traffic in {} of {} of {}: the routes cannot go around them all",
                      name, lost_count, count_of(slowdowns.size(), "draw"),
                      count_of(draws_.front().size(), "failed link")));
    if (slowdowns.empty()) slowdowns.push_back(INFINITY);
    std::ranges::sort(slowdowns);
    json_.field(key + "_slowdown", slowdowns[slowdowns.size() / 2]);
    json_.field(key + "_min_slowdown", slowdowns.front());
    json_.field(key + "_max_slowdown", slowdowns.back());
  }

  void write_sizes() {
    const Progress progress("all_reduce by size");
    const std::uint64_t largest = study_.all_reduce_bytes;
    std::vector<SweepRow> rows;
    for (const std::uint64_t size :
         swept_sizes(std::min(smallest_swept_bytes, largest), largest, sweep_factor)) {
      const TrafficProgram program = program_of(Pattern::all_reduce, size);
      rows.push_back(
          sweep_row(size, {topology_, program, simulate(program, study_.seed, {}), true}));
    }
    write_sweep(json_.key("all_reduce_sizes"), rows);
  }

  JsonWriter& json_;
  const Fabric& fabric_;
  const Topology& topology_;
  const Study& study_;
  std::vector<std::string>& notes_;
  OperationScheduler scheduler_;
  std::size_t rank_count_;
  std::uint32_t seed_count_;
  std::vector<std::vector<LinkId>> draws_;
  ResourceTally all_to_all_load_;
  /// That of the last healthy run under the first seed.
  std::string bottleneck_;
  std::vector<std::string> limits_;
  std::vector<double> utilization_;
  std::set<std::string> warnings_;
  std::vector<std::string> workload_warnings_;
  std::optional<bool> is_relayed_;
};

}  // namespace

std::vector<double> write_performance(JsonWriter& json, const Fabric& fabric, const Study& study,
                                      bool runs_workload, std::vector<std::string>& notes) {
  PerformanceWriter writer(json, fabric, study, notes);
  // First, so that a mistake in the file is found before any long run.
  if (study.workload_file && runs_workload) writer.write_workload(*study.workload_file);
  std::vector<double> utilization = writer.write_all_to_all();
  writer.write_all_reduce();
  writer.write_remarks();
  return utilization;
}

}  // namespace fabricscope
