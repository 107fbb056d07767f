#include "analysis/diagnosis/monitor.h"

#include <algorithm>
#include <map>

#include "analysis/diagnosis/detector/finding_of.h"
#include "analysis/diagnosis/probing/budget.h"
#include "analysis/diagnosis/probing/follow_ups.h"
#include "analysis/diagnosis/probing/standing_choice.h"
#include "analysis/diagnosis/probing/witnesses.h"
#include "model/basics/error.h"

namespace fabricscope {
namespace diagnosing {
namespace {

/// How one round's follow-ups are spread out.
struct Pace {
  double packet_count = 0;
  std::uint32_t stage_count = 0;
  double least_probability = 0;
};

constexpr std::uint32_t patrol_packet_count = 100;
/// Counters repeat the ports' rates this often, so that a resumed run knows them.
constexpr std::uint32_t rate_report_rounds = 32;
/// No stage starts once a round's follow-ups have taken this many traces to bind.
constexpr std::uint64_t follow_up_trace_limit = 200'000;
/// The standing probes are spread over as much of a round as its other work leaves, within these
/// shares. The follow-ups of all its stages are spread over the last share.
constexpr double least_standing_share = 0.5;
constexpr double most_standing_share = 0.9;
constexpr double follow_up_time_share = 0.08;

std::vector<Observation> observations_of(const Batch& batch) {
  std::vector<Observation> observations;
  observations.reserve(batch.probes.size());
  for (std::size_t at = 0; at < batch.probes.size(); ++at)
    observations.push_back({&batch.probes[at], &batch.measurements[at]});
  return observations;
}

/// The probes to send each round, with ids for those that the plan lacks.
std::vector<PlannedProbe> choose_standing(const Plan& plan, const MonitorOptions& options,
                                          Prober& prober) {
  std::vector<PlannedProbe> probes =
      options.focus ? probes_for_focus(plan, *options.focus, prober) : plan.probes;
  if (!options.focus && options.retrace_rounds > 0)
    std::ranges::move(probes_across_lost_links(plan, prober), std::back_inserter(probes));
  for (PlannedProbe& probe : probes) {
    if (probe.role == ProbeRole::standing) continue;
    probe.role = ProbeRole::standing;
    prober.enlist(probe);
  }
  return probes;
}

StandingProbes make_standing(const Plan& plan, const MonitorOptions& options, Prober& prober) {
  FABRICSCOPE_CHECK(!plan.probes.empty());
  std::vector<PlannedProbe> probes = choose_standing(plan, options, prober);
  std::vector<double> packets =
      packets_per_round(prober.fabric(), probes, planned_round_count(plan, options), options);
  if (options.retrace_rounds > 0)
    for (PlannedProbe& witness : find_witnesses(probes, prober)) {
      prober.enlist(witness);
      probes.push_back(std::move(witness));
    }
  packets.resize(probes.size());
  return {prober, std::move(probes), packets, options.retrace_rounds};
}

}  // namespace
}  // namespace diagnosing

std::uint32_t planned_round_count(const Plan& plan, const MonitorOptions& options) {
  return diagnosing::fit_round_count(plan.probes, options);
}

class Monitor::Rounds {
 public:
  Rounds(Fabric fabric, const Plan& plan, ProbeBackend& backend, const MonitorOptions& options)
      : options_(options),
        rounds_left_(planned_round_count(plan, options)),
        diagnoser_(fabric, diagnosing::tuning_of(options)),
        prober_(std::move(fabric), backend, options,
                plan.probes.empty() ? 0 : plan.probes.back().id + 1),
        standing_(diagnosing::make_standing(plan, options, prober_)),
        follow_ups_(prober_, diagnoser_, options) {
    for (const EndpointInfo& endpoint : backend.endpoints())
      nodes_.push_back(plan.topology->find_node(endpoint.name));
    // Counters are increases since the last reading, and what came before is not this run's.
    backend.read_counters();
    if (options.forever) diagnoser_.incidents().limit_cleared(endless_incident_count);
    if (options.follow_ups && !options.focus)
      patrols_ = diagnosing::probes_through_relays(plan, prober_);
  }

  void resume(const StoredRounds& stored, std::span<const Finding> findings) {
    FABRICSCOPE_CHECK(!next_start_);
    for (const RoundRecord& record : stored.rounds) {
      if (!record.measurements.empty())
        diagnoser_.replay_round(stored.plan, record.measurements, record.counters);
      round_ = record.round + 1;
    }
    diagnoser_.incidents().adopt(findings);
    if (stored.next_probe_id > 0) standing_.renumber(stored.next_probe_id);
  }

  std::uint32_t next_incident_id() { return diagnoser_.incidents().next_id(); }
  std::vector<PlannedProbe> standing_probes() const { return standing_.planned(); }
  std::vector<ProbeId> probes_in_use() const {
    std::vector<ProbeId> ids = standing_.ids();
    std::ranges::copy(follow_ups_.ids(), std::back_inserter(ids));
    std::ranges::sort(ids);
    return ids;
  }

  bool finished() const { return !options_.forever && rounds_left_ == 0; }
  Diagnosis diagnosis() { return diagnoser_.diagnosis(); }

  RoundReport run_round() {
    FABRICSCOPE_CHECK(!finished());
    wait_for_start();
    const Instant start = prober_.backend().now();
    prober_.begin_round(round_++);
    if (!options_.forever) --rounds_left_;
    const Duration spread = standing_spread();
    const Instant spread_end =
        prober_.backend().now() + std::chrono::ceil<Instant::duration>(spread);
    prober_.set_spread(spread);
    const diagnosing::Batch batch = standing_.run_round();
    RoundRecord& record = prober_.record();
    if (batch.measurements.empty()) return {.record = std::move(record), .start = start};

    record.measurements = batch.measurements;
    diagnoser_.begin_round({record.round, batch.measurements.front().time},
                           diagnosing::observations_of(batch));
    // Patrols, twins of dead flows and the check of a rate are three stages more.
    prober_.set_spread(share_of_round(diagnosing::follow_up_time_share / (pace().stage_count + 3)));
    if (!patrols_.empty()) patrol();
    if (options_.follow_ups) follow_up();
    record.counters = read_counters();
    diagnosing::IncidentChanges changes = diagnoser_.end_round(record.counters);
    if (!options_.focus && !finished())
      standing_.plan_around(
          {diagnoser_.incidents().detoured_links(), diagnoser_.incidents().unfit_endpoints()});
    // A link that routing had left seems to be back, perhaps with other source ports.
    if (!std::ranges::includes(diagnoser_.incidents().dead_links(),
                               diagnoser_.incidents().detoured_links()))
      standing_.look_again();
    other_work_ = prober_.backend().now() - spread_end;
    return {std::move(record), std::move(changes.opened), std::move(changes.revised),
            std::move(changes.cleared), start};
  }

 private:
  /// Rounds that were missed while one overran are not made up for.
  void wait_for_start() {
    ProbeBackend& backend = prober_.backend();
    const auto interval = std::chrono::duration_cast<Instant::duration>(options_.round_interval);
    Instant start = next_start_.value_or(backend.now());
    if (backend.now() > start + interval) start = backend.now();
    backend.wait_until(start);
    next_start_ = start + interval;
  }

  const diagnosing::Tuning::FollowUps& tuning() const { return diagnoser_.tuning().follow_ups; }

  Duration share_of_round(double share) const {
    return from_ns(share * to_ns(options_.round_interval));
  }

  Duration standing_spread() {
    const Instant now = prober_.backend().now();
    return std::clamp<Duration>(next_start_.value_or(now) - now - other_work_,
                                share_of_round(diagnosing::least_standing_share),
                                share_of_round(diagnosing::most_standing_share));
  }

  /// The packets that the standing probes of the later rounds leave over.
  double reserve() const {
    return std::max(
        0.0, static_cast<double>(prober_.packets_left()) - standing_.round_cost() * rounds_left_);
  }

  void take_in(const diagnosing::Batch& batch) {
    std::ranges::copy(batch.measurements, std::back_inserter(prober_.record().measurements));
    diagnoser_.add_follow_ups(diagnosing::observations_of(batch));
  }

  void patrol() {
    const double affordable = tuning().patrol_reserve_share * reserve() / (rounds_left_ + 1.0) /
                              static_cast<double>(patrols_.size());
    const double wanted = options_.packets_per_probe.value_or(diagnosing::patrol_packet_count);
    const auto count = static_cast<std::uint32_t>(std::min(wanted, affordable));
    if (count > 0)
      take_in(follow_ups_.send_all(
          patrols_, {.longest_train = count, .has_lost_paths = standing_.has_lost_paths()}));
  }

  /// Under a budget, screening goes on anyway and tests several links with each packet. So only
  /// strong suspects are followed at once, and the faint ones when the screening is over.
  diagnosing::Pace pace() const {
    const diagnosing::Tuning::FollowUps& usual = tuning();
    if (!options_.packet_budget)
      return {std::max(usual.share * standing_.round_cost(), usual.least_packet_count),
              usual.usual_stage_count, usual.usual_least_probability};
    if (rounds_left_ == 0)
      return {reserve(), usual.closing_stage_count, usual.closing_least_probability};
    return {usual.early_reserve_share * reserve(), usual.usual_stage_count,
            5 * usual.usual_least_probability};
  }

  /// Sends more of the probes across the link whose rate is most in doubt.
  void check_rate() {
    const std::optional<diagnosing::RateDoubt> doubt = diagnoser_.doubtful_rate();
    if (!doubt) return;
    const std::uint32_t length = diagnoser_.tuning().rate.extra_train;
    std::vector<PlannedProbe> probes = standing_.across(doubt->link, diagnoser_.footprints());
    if (probes.empty()) return;
    const auto train_count = static_cast<std::size_t>(doubt->packet_count / 2 / length);
    std::vector<PlannedProbe> trains;
    for (std::size_t at = 0; at < train_count; ++at) trains.push_back(probes[at % probes.size()]);
    take_in(follow_ups_.send_all(trains, {.longest_train = length}));
  }

  void follow_up() {
    if (!options_.packet_budget) check_rate();
    const diagnosing::Pace round = pace();
    const std::uint64_t left_before = prober_.packets_left();
    if (const std::vector<PlannedProbe> twins = standing_.twins_of_dead_flows();
        static_cast<double>(twins.size() * diagnosing::verifying_train) <= round.packet_count)
      take_in(follow_ups_.send_all(twins, {.longest_train = diagnosing::verifying_train}));
    const std::uint32_t longest_train =
        options_.packets_per_probe ? 4 * std::min(*options_.packets_per_probe, 1000U) : 400;
    const std::uint64_t trace_limit = prober_.trace_count() + diagnosing::follow_up_trace_limit;
    for (std::uint32_t stage = 0; stage < round.stage_count && prober_.trace_count() < trace_limit;
         ++stage) {
      const double left =
          round.packet_count - static_cast<double>(left_before - prober_.packets_left());
      // The last stages settle what the others turned up, and need less.
      const double share = 2 * left / (round.stage_count - stage + 1);
      const double allowed = std::min(left, std::max(share, tuning().least_stage_packet_count));
      const diagnosing::Batch batch =
          follow_ups_.run_stage({static_cast<std::uint64_t>(allowed), round.least_probability,
                                 longest_train, stage == 0, standing_.has_lost_paths()});
      if (batch.measurements.empty()) return;
      take_in(batch);
    }
  }

  std::vector<CounterRecord> read_counters() {
    std::vector<CounterRecord> records;
    const std::uint32_t round = prober_.record().round;
    if (round % diagnosing::rate_report_rounds == 0) rates_gbps_.clear();
    for (CounterSample& sample : prober_.backend().read_counters()) {
      const std::optional<NodeId> node =
          sample.switch_name.empty() ? nodes_.at(sample.endpoint)
                                     : prober_.fabric().topology->find_node(sample.switch_name);
      if (!node) continue;
      for (double* gbps : {&sample.load.received_gbps, &sample.load.sent_gbps})
        *gbps = diagnosing::tidy(*gbps);
      const bool is_full = std::max(sample.load.received_gbps, sample.load.sent_gbps) >
                           diagnoser_.tuning().pauses.full_share * sample.rate_gbps.value_or(0);
      if (sample.rate_gbps) {
        double& known_gbps = rates_gbps_.try_emplace({*node, sample.port}, -1).first->second;
        if (std::exchange(known_gbps, *sample.rate_gbps) == *sample.rate_gbps)
          sample.rate_gbps.reset();
      }
      if (sample.counters != Counters{} || sample.rate_gbps || is_full)
        records.push_back({round, *node, std::move(sample.port), sample.counters, sample.rate_gbps,
                           sample.received_count, sample.load});
    }
    return records;
  }

  MonitorOptions options_;
  std::uint32_t rounds_left_;
  std::uint32_t round_ = 0;
  std::optional<Instant> next_start_;
  /// What the last round took beyond the spread of its standing probes.
  Instant::duration other_work_{};
  /// For each of the backend's endpoints.
  std::vector<std::optional<NodeId>> nodes_;
  /// What each port reported last.
  std::map<std::pair<NodeId, std::string>, double> rates_gbps_;
  diagnosing::Diagnoser diagnoser_;
  diagnosing::Prober prober_;
  diagnosing::StandingProbes standing_;
  diagnosing::FollowUps follow_ups_;
  std::vector<PlannedProbe> patrols_;
};

Monitor::Monitor(Fabric fabric, const Plan& plan, ProbeBackend& backend,
                 const MonitorOptions& options)
    : rounds_(std::make_unique<Rounds>(std::move(fabric), plan, backend, options)) {}

Monitor::~Monitor() = default;

void Monitor::resume(const StoredRounds& stored, std::span<const Finding> findings) {
  rounds_->resume(stored, findings);
}

bool Monitor::finished() const { return rounds_->finished(); }
RoundReport Monitor::run_round() { return rounds_->run_round(); }
Diagnosis Monitor::diagnosis() const { return rounds_->diagnosis(); }
std::uint32_t Monitor::next_incident_id() const { return rounds_->next_incident_id(); }
std::vector<PlannedProbe> Monitor::standing_probes() const { return rounds_->standing_probes(); }
std::vector<ProbeId> Monitor::probes_in_use() const { return rounds_->probes_in_use(); }

}  // namespace fabricscope
