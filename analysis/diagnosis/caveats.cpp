#include "analysis/diagnosis/caveats.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/basics/quantile.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

class Caveats {
 public:
  Caveats(const Leftovers& leftovers, Diagnosis& diagnosis)
      : left_(leftovers),
        topology_(*leftovers.context.topology),
        tuning_(leftovers.context.tuning),
        now_(leftovers.losses.now()),
        diagnosis_(diagnosis),
        is_unwatched_(topology_.link_count()) {
    for (const Finding& finding : diagnosis.findings) {
      if (!finding.open) continue;
      const bool is_queue =
          finding.kind == FindingKind::congestion || finding.kind == FindingKind::pfc;
      if (!is_queue) faulty_.insert(finding.links.begin(), finding.links.end());
    }
  }

  void add_all() {
    note_uncrossed();
    note_unplaced();
    note_hidden();
    note(left_.queues.ordinary_links(), "busy",
         "held queues, as many links do under a job. That is no fault");
    note_offsets();
    note_sprayed();
    note_stalls();
    for (LinkId link = 0; link < topology_.link_count(); ++link)
      if (is_unwatched_[link]) diagnosis_.unwatched.push_back(topology_.link(link).name);
  }

 private:
  void note(std::span<const LinkId> links, std::string kind, std::string_view deed) {
    if (links.empty()) return;
    Note& added = diagnosis_.notes.emplace_back(
        Note{std::move(kind), fmt::format("{} {}", count_of(links.size(), "link"), deed)});
    for (const LinkId link : links) added.links.push_back(topology_.link(link).name);
  }

  template <typename Holds>
  std::vector<LinkId> links_where(const Holds& holds) const {
    std::vector<LinkId> links;
    for (LinkId link = 0; link < topology_.link_count(); ++link)
      if (!faulty_.contains(topology_.link(link).name) && holds(link)) links.push_back(link);
    return links;
  }

  LinkId stand_in(LinkId link) const {
    return left_.context.sites.link(left_.context.sites.of_link(link));
  }

  void note_uncrossed() {
    const Tick first = now_ + 1 - std::min(now_ + 1, tuning_.incidents.unwatched_rounds);
    const std::vector<LinkId> links = links_where([&](LinkId link) {
      return left_.losses.exposure(left_.context.sites.of_link(link), first, now_).trials == 0;
    });
    for (const LinkId link : links) {
      is_unwatched_[link] = true;
      if (LinkEstimate& estimate = diagnosis_.links[link]; estimate.loss_rate != 1)
        estimate = {.name = estimate.name};
    }
    note(links, "not_crossed", "carried no probe lately, so a fault there would go unseen");
  }

  void note_unplaced() {
    std::vector<std::string> names;
    for (const NodeId node : topology_.endpoints())
      if (topology_.arcs_from(node).empty()) names.push_back(topology_.node(node).name);
    if (names.empty()) return;
    diagnosis_.notes.push_back(
        {"unplaced",
         fmt::format("no link is known of {}: unplugged, or with no route to any other",
                     count_of(names.size(), "endpoint")),
         {},
         names});
  }

  /// A delay shows on a link only if the probes across it are steady enough, and not slow already.
  void note_hidden() {
    std::vector<bool> is_hidden(topology_.link_count());
    std::vector<double> margins_ns;
    for (const PathTrack& track : left_.delay.tracks().all()) {
      if (track.last_seen != now_ || track.margin_ns == 0) continue;
      margins_ns.push_back(track.margin_ns);
      const double queued_ns =
          std::max(track.margin_ns, track.lag_ns / tuning_.shape.whole_queue_tail);
      if (!track.has_lasted && queued_ns <= tuning_.delay.hidden_ns) continue;
      const bool is_unexplained = track.has_lasted &&
                                  left_.counters.queue_sign_count(std::nullopt, now_) > 0 &&
                                  std::ranges::none_of(track.links, [&](const LinkTerm& term) {
                                    return faulty_.contains(topology_.link(term.link).name);
                                  });
      if (is_unexplained || left_.counters.saw_queues(track.src, now_, now_) ||
          left_.counters.saw_queues(track.dst, now_, now_))
        for (const LinkTerm& term : track.links) is_hidden[term.link] = true;
    }
    for (const LinkId link : left_.queues.queued_links()) is_hidden[stand_in(link)] = true;
    for (const LinkId link : left_.held_links) is_hidden[stand_in(link)] = true;
    const std::vector<LinkId> links =
        links_where([&](LinkId link) { return is_hidden[stand_in(link)]; });
    for (const LinkId link : links) is_unwatched_[link] = true;
    note(links, "hidden_by_load",
         "had probes that wait in queues. Loss shows there, but load may hide a delay or a lower "
         "rate");
    if (const double usual_ns = median(margins_ns);
        links.empty() && usual_ns > tuning_.delay.hidden_ns)
      diagnosis_.notes.push_back(
          {"noisy_times",
           fmt::format("times vary so much that a delay under {} a round trip would go unseen",
                       format_duration(from_ns(usual_ns)))});
  }

  void note_offsets() {
    std::map<std::uint64_t, std::vector<double>> tiers;
    const auto own_ns = [&](LinkId link) {
      return diagnosis_.links[link].delay_ns.value_or(0) - to_ns(topology_.latency(link));
    };
    for (LinkId link = 0; link < topology_.link_count(); ++link)
      if (diagnosis_.links[link].delay_ns)
        tiers[left_.delay.peers().tier_of(link)].push_back(own_ns(link));
    std::map<std::uint64_t, double> usual_ns;
    for (auto& [tier, delays_ns] : tiers) usual_ns[tier] = median(std::move(delays_ns));
    // What slow probes leave over for their other links is noise.
    std::vector<bool> is_disturbed(topology_.link_count());
    for (const PathTrack& track : left_.delay.tracks().all())
      if (track.slow_count > 0)
        for (const LinkTerm& term : track.links) is_disturbed[term.link] = true;
    double most_ns = 0;
    const std::vector<LinkId> links = links_where([&](LinkId link) {
      const LinkEstimate& estimate = diagnosis_.links[link];
      if (!estimate.delay_ns || is_unwatched_[link] || is_disturbed[link]) return false;
      const double offset_ns = own_ns(link) - usual_ns[left_.delay.peers().tier_of(link)];
      const bool is_odd =
          offset_ns > tuning_.delay.least_noted_offset_ns +
                          tuning_.delay.own_deviations * estimate.delay_error_ns.value_or(0);
      if (is_odd) most_ns = std::max(most_ns, offset_ns);
      return is_odd;
    });
    note(links, "offset",
         fmt::format("took up to {} longer than the others of their tier, as a longer cable or a "
                     "slower host does",
                     format_duration(from_ns(most_ns))));
  }

  void note_sprayed() {
    std::vector<bool> is_shared(topology_.link_count());
    std::vector<bool> is_certain(topology_.link_count());
    for (const PathTrack& track : left_.delay.tracks().all())
      if (track.last_seen == now_)
        for (const LinkTerm& term : track.links)
          (term.is_certain ? is_certain : is_shared)[term.link] = true;
    note(
        links_where([&](LinkId link) { return is_shared[link] && !is_certain[link]; }), "unpinned",
        "had only a share of each probe's packets. Probes find loss there as a group; a lower rate "
        "or a small delay needs the ports' own reports");
  }

  void note_stalls() {
    if (left_.stalls.empty()) return;
    Note stalled{"stalls", fmt::format("the agents of {} were held up at times. Those probes count "
                                       "against no link",
                                       count_of(left_.stalls.size(), "endpoint"))};
    for (const NodeId node : left_.stalls) stalled.nodes.push_back(topology_.node(node).name);
    diagnosis_.notes.push_back(std::move(stalled));
  }

  const Leftovers& left_;
  const Topology& topology_;
  const Tuning& tuning_;
  Tick now_;
  Diagnosis& diagnosis_;
  /// The links of open findings, but for those of queues.
  std::set<std::string> faulty_;
  std::vector<bool> is_unwatched_;
};

}  // namespace

void add_caveats(const Leftovers& leftovers, Diagnosis& diagnosis) {
  Caveats(leftovers, diagnosis).add_all();
}

}  // namespace fabricscope::diagnosing
