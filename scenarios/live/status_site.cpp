#include "scenarios/live/status_site.h"

#include "model/basics/text.h"
#include "model/io/diagnosis_file.h"
#include "model/io/topology_file.h"
#include "topologies/routing/plan_routes.h"

namespace fabricscope {
namespace {

/// Figures that waver, and what load hides for a round, are no news.
std::uint64_t edition_of(const StatusSite::Status& status) {
  std::string text;
  for (const Finding& finding : status.incidents)
    text += std::string(name_of(finding.kind)) + finding.node + join(finding.links, ",") + ";";
  for (const Note& note : status.diagnosis.notes)
    for (const char* kind : {"not_crossed", "unplaced", "not_offered", "rewired", "cluster_file"})
      if (note.kind == kind) text += note.text;
  return std::hash<std::string>()(text);
}

}  // namespace

LiveState StatusSite::Published::state() const {
  return {status.rounds.next_round() - 1, edition, std::chrono::steady_clock::now() - time,
          status.round_interval};
}

StatusSite::StatusSite(const std::string& listen) : server_(listen, pages()) {}

void StatusSite::publish(Status status) {
  const std::uint64_t edition = edition_of(status);
  auto published = std::make_shared<const Published>(
      Published{std::move(status), edition, std::chrono::steady_clock::now()});
  const std::scoped_lock lock(mutex_);
  published_.swap(published);
}

auto StatusSite::latest() -> std::shared_ptr<const Published> {
  const std::scoped_lock lock(mutex_);
  return published_;
}

std::string StatusSite::report(const Published& published) {
  const std::scoped_lock lock(report_mutex_);
  const LiveState state = published.state();
  const Status& status = published.status;
  if (report_round_ != state.round) {
    report_ = live_report_html(status.rounds.stored(), status.diagnosis, status.run_json, state,
                               routes_of);
    report_round_ = state.round;
  }
  return report_;
}

std::string StatusSite::wiring(const Published& published) {
  const std::scoped_lock lock(wiring_mutex_);
  if (const auto& topology = published.status.rounds.topology(); wiring_topology_ != topology) {
    wiring_ = topology_json(*topology);
    wiring_topology_ = topology;
  }
  return wiring_;
}

std::vector<hw::HttpPage> StatusSite::pages() {
  const auto page = [this](const char* path, const char* type, const auto& content) {
    return hw::HttpPage{path, type, [this, content]() -> std::optional<std::string> {
                          const auto published = latest();
                          return published ? std::optional(content(*published)) : std::nullopt;
                        }};
  };
  constexpr const char* json = "application/json";
  return {
      {"/metrics", "text/plain; version=0.0.4; charset=utf-8",
       [this] {
         const auto published = latest();
         return published ? hw::metrics_text(published->status.metrics) : "";
       }},
      page("/", "text/html; charset=utf-8", [this](const Published& now) { return report(now); }),
      page("/state.json", json, [](const Published& now) { return live_state_json(now.state()); }),
      page("/fabric.json", json, [this](const Published& now) { return wiring(now); }),
      page("/findings.json", json, [](const Published& now) {
        const Diagnosis& whole = now.status.diagnosis;
        return diagnosis_json({.findings = now.status.incidents,
                               .packet_count = whole.packet_count,
                               .round_count = whole.round_count,
                               .unwatched = whole.unwatched,
                               .notes = whole.notes});
      })};
}

}  // namespace fabricscope
