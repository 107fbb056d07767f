#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/diagnosis/solver/explain.h"
#include "analysis/diagnosis/solver/footprints.h"
#include "model/probing/diagnosis.h"
#include "model/probing/plan.h"
#include "model/probing/probe.h"

namespace fabricscope::diagnosing {

/// A measurement with its probe. Both outlive the call that takes it.
struct Observation {
  const PlannedProbe* probe = nullptr;
  const Measurement* measurement = nullptr;
};

/// What all parts of a diagnosis share.
struct Context {
  Context(Fabric fabric, const Tuning& constants)
      : topology(fabric.topology),
        tuning(constants),
        sites(*topology, tuning.priors),
        footprints(std::move(fabric), sites) {}

  std::shared_ptr<const Topology> topology;
  const Tuning tuning;
  const Sites sites;
  Footprints footprints;
  /// Whether counters have lately shown a queue anywhere.
  bool is_loaded = false;
};

/// Gathers the evidence of one symptom and explains it.
class Detector {
 public:
  virtual ~Detector() = default;

  const Evidence& evidence() const { return evidence_; }
  /// Depends on what was observed, never on when or how often it was asked for.
  const Explanation& explanation() {
    if (!explanation_) explanation_ = solve();
    return *explanation_;
  }

  /// Takes the results of the standing probes.
  void begin_round(Tick tick, std::span<const Observation> standing) {
    evidence_.begin_round(tick);
    explanation_.reset();
    prepare(standing);
    add(standing);
  }
  void add(std::span<const Observation> observations) {
    const std::size_t hit_count = evidence_.hits().size();
    for (const Observation& observation : observations) observe(observation);
    if (hit_count + evidence_.hits().size() > 0 && !observations.empty()) explanation_.reset();
  }
  /// Before a round. As LinkHints::known.
  void set_known(std::vector<LinkId> links) { known_ = std::move(links); }
  /// As Evidence::discard.
  void discard(const std::function<bool(const Hit&)>& is_void) {
    if (evidence_.discard(is_void)) explanation_.reset();
  }

 protected:
  Detector(Context& context, std::uint32_t window_rounds)
      : context_(context), evidence_(context.sites.count(), window_rounds) {}

  virtual void prepare(std::span<const Observation> standing) = 0;
  virtual void observe(const Observation& observation) = 0;
  virtual Explanation solve() = 0;

  const Sites& sites() const { return context_.sites; }
  const std::vector<LinkId>& known_links() const { return known_; }
  bool is_loaded() const { return context_.is_loaded; }
  const Tuning& tuning() const { return context_.tuning; }
  Footprints& footprints() const { return context_.footprints; }
  Explanation explain_by(const FaultModel& model, LinkHints hints = {}) const {
    hints.known = known_;
    return explain(sites(), evidence_, model, tuning().search, hints);
  }
  void record_clean(std::span<const Crossing> crossed, std::uint32_t trials) {
    evidence_.add_clean(crossed, trials, footprints().link_count(crossed));
  }
  /// Fills in what the probe and its crossings tell of the hit.
  void record(const PlannedProbe& probe, std::span<const Crossing> crossed, Hit hit) {
    hit.probe = probe.id;
    hit.footprint = probe.footprint;
    hit.link_count = footprints().link_count(crossed);
    evidence_.add(crossed, std::move(hit));
  }

 private:
  Context& context_;
  Evidence evidence_;
  std::vector<LinkId> known_;
  std::optional<Explanation> explanation_;
};

/// For symptoms that a probe has or has not: a fault shows on all that cross it, or on a share.
FaultModel all_or_some_model(const Tuning::Priors& priors);

}  // namespace fabricscope::diagnosing
