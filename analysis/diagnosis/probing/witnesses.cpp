#include "analysis/diagnosis/probing/witnesses.h"

#include <algorithm>

#include "analysis/planning/probe_space.h"

namespace fabricscope::diagnosing {
namespace {

/// A link is given up when traces should have crossed it this often, which misses 6 in a million.
constexpr double expected_sighting_limit = 12;
constexpr std::uint32_t traces_per_batch = 4;
constexpr std::uint32_t batch_limit = 1024;
constexpr std::size_t unseen_link_limit = 256;

class WitnessSearch {
 public:
  WitnessSearch(std::span<const PlannedProbe> standing, Prober& prober)
      : prober_(prober),
        space_(prober.fabric()),
        is_wanted_(space_.topology().link_count()),
        expected_counts_(is_wanted_.size()) {
    for (const PlannedProbe& probe : standing) {
      if (probe.footprint != Footprint::sprayed) continue;
      for (const Path* path : {&probe.path, &probe.reply_path}) {
        if (path->empty()) continue;
        Hunt& hunt = hunts_.emplace_back(Hunt{one_way_along(space_.topology(), *path)});
        for (const auto& [arc, chance] : space_.spread(*path)) {
          if (chance.is_certain()) continue;
          hunt.links.emplace_back(link_of(arc), chance.value);
          is_wanted_[link_of(arc)] = true;
        }
      }
    }
    for (const PlannedProbe& probe : standing)
      if (probe.footprint == Footprint::pinned) see(probe.path);
  }

  std::vector<PlannedProbe> run() {
    for (std::uint32_t batch = 0; batch < batch_limit && !hunts_.empty(); ++batch) advance();
    const std::vector<TracedProbe> again = prober_.binder().retrace(witnesses_);
    if (4 * static_cast<std::size_t>(std::ranges::count_if(again, &TracedProbe::is_stale)) >
        witnesses_.size())
      return {};
    if (!witnesses_.empty()) add_unseen();
    return std::move(witnesses_);
  }

 private:
  /// One way of a sprayed probe, with the links that it may yet show.
  struct Hunt {
    PlannedProbe probe;
    std::vector<std::pair<LinkId, double>> links;
    std::uint32_t port_count = 0;
    std::uint32_t blind_count = 0;
  };

  bool see(const Path& path) {
    bool is_new = false;
    for (const ArcId arc : path) {
      is_new = is_new || is_wanted_[link_of(space_.stand_in(arc))];
      is_wanted_[link_of(space_.stand_in(arc))] = false;
    }
    return is_new;
  }

  void advance() {
    std::vector<PlannedProbe> trials;
    std::vector<Hunt*> owners;
    std::erase_if(hunts_, [&](Hunt& hunt) {
      std::erase_if(hunt.links, [&](const auto& entry) {
        return !is_wanted_[entry.first] || expected_counts_[entry.first] > expected_sighting_limit;
      });
      return hunt.links.empty() || hunt.blind_count >= 2 * traces_per_batch;
    });
    for (Hunt& hunt : hunts_) {
      const std::size_t count = std::max<std::size_t>(traces_per_batch, hunt.links.size() / 8);
      const std::vector<SourcePort> ports =
          prober_.binder().any_ports(hunt.probe.path, hunt.port_count + count);
      if (ports.size() <= hunt.port_count) hunt.links.clear();
      for (; hunt.port_count < ports.size(); ++hunt.port_count) {
        trials.emplace_back(hunt.probe).sport = ports[hunt.port_count];
        owners.push_back(&hunt);
      }
    }
    std::vector<TracedProbe> traced = prober_.binder().retrace(trials);
    for (std::size_t at = 0; at < trials.size(); ++at) {
      Hunt& hunt = *owners[at];
      std::optional<Path>& path = traced[at].path;
      hunt.blind_count = path ? 0 : hunt.blind_count + 1;
      if (!path) continue;
      for (const auto& [link, chance] : hunt.links) expected_counts_[link] += chance;
      if (!see(*path)) continue;
      trials[at].path = std::move(*path);
      trials[at].role = ProbeRole::witness;
      witnesses_.push_back(std::move(trials[at]));
    }
  }

  /// Links that were down before the run began.
  void add_unseen() {
    std::vector<LinkId> unseen;
    for (LinkId link = 0; link < is_wanted_.size(); ++link)
      if (is_wanted_[link] && expected_counts_[link] > expected_sighting_limit)
        unseen.push_back(link);
    if (unseen.size() > std::min(unseen_link_limit, 1 + is_wanted_.size() / 4)) return;
    for (const LinkId link : unseen)
      for (const ArcId arc : {forward_arc(link), backward_arc(link)})
        for (PlannedProbe& probe : prober_.binder().probes_across(arc, 1))
          witnesses_.emplace_back(one_way_along(space_.topology(), std::move(probe.path))).role =
              ProbeRole::witness;
  }

  Prober& prober_;
  planning::ProbeSpace space_;
  std::vector<bool> is_wanted_;
  /// How often the traces so far should have crossed each link.
  std::vector<double> expected_counts_;
  std::vector<Hunt> hunts_;
  std::vector<PlannedProbe> witnesses_;
};

}  // namespace

std::vector<PlannedProbe> find_witnesses(std::span<const PlannedProbe> standing, Prober& prober) {
  const Capabilities capabilities = prober.backend().capabilities();
  if (!capabilities.can_trace || !capabilities.can_steer ||
      std::ranges::count(standing, Footprint::sprayed, &PlannedProbe::footprint) == 0)
    return {};
  return WitnessSearch(standing, prober).run();
}

}  // namespace fabricscope::diagnosing
