#include "analysis/diagnosis/causes/attribution.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/diagnosis/causes/signatures.h"
#include "model/basics/text.h"
#include "model/routing/balance.h"

namespace fabricscope::diagnosing {
namespace {

struct Reading {
  NodeId endpoint = 0;
  std::uint64_t count = 0;
};

/// The node at the verdict's place on which one counter rose most.
Reading highest(std::uint64_t Counters::*counter, const Verdict& verdict, const Topology& topology,
                const CounterHistory& history, Tick since, Tick now) {
  std::map<NodeId, std::uint64_t> counts;
  if (verdict.node)
    counts[*verdict.node] = history.sum(*verdict.node, std::nullopt, since, now).*counter;
  for (const LinkId link : verdict.links)
    for (const NodeId end : {topology.link(link).a, topology.link(link).b})
      counts[end] += history.sum(end, link, since, now).*counter;
  Reading best;
  for (const auto& [node, count] : counts)
    if (count > best.count) best = {node, count};
  return best;
}

std::string time_text(double ns) { return format_duration(from_ns(std::clamp(ns, 0.0, 1e15))); }

constexpr std::uint32_t sign_if(bool holds, std::uint32_t sign) { return holds ? sign : 0; }

class Attribution {
 public:
  Attribution(Verdict& verdict, const Context& context, const CounterHistory& history, Tick now)
      : verdict_(verdict),
        topology_(*context.topology),
        tuning_(context.tuning),
        history_(history),
        now_(now) {}

  void run() {
    std::uint32_t signs = verdict_.symptom == Symptom::loss     ? signs_of_loss()
                          : verdict_.symptom == Symptom::outage ? signs_of_outage()
                                                                : signs_of_delay();
    if (verdict_.node) signs |= topology_.is_endpoint(*verdict_.node) ? at_endpoint : at_switch;
    const Signature& signature = signature_of(family_of(verdict_), signs);
    verdict_.kind = signature.kind;
    verdict_.is_unclear = signature.is_unclear;
    verdict_.certainty *= signature.certainty;
    if (!signature.doubt.empty()) note(std::string(signature.doubt));
    if (signature.kind == FindingKind::slow_link && (signs & in_spray) != 0 &&
        verdict_.links.size() > 1 && balance_of(topology_.data().routing) == Balance::adaptive) {
      verdict_.certainty *= tuning_.shape.among_queues_certainty;
      note("adaptive routing evens out a queue over these links, so this may be traffic");
    }
    if (signature.kind == FindingKind::slow_host) {
      blame(lone_endpoint());
      verdict_.extra_delay_ns = verdict_.extra_rtt_ns;
    } else if (signature.kind == FindingKind::endpoint && !verdict_.node) {
      blame(discarder_);
    }
  }

 private:
  void note(std::string sentence) { verdict_.evidence.push_back(std::move(sentence)); }

  Reading cite(std::uint64_t Counters::*counter, std::string_view event) {
    const Reading reading = highest(counter, verdict_, topology_, history_, verdict_.first, now_);
    if (reading.count > 0)
      note(fmt::format("{} counted {}", topology_.node(reading.endpoint).name,
                       count_of(reading.count, event)));
    return reading;
  }

  void blame(std::optional<NodeId> node) {
    verdict_.node = node;
    verdict_.links.clear();
    verdict_.direction_from.reset();
    verdict_.leader_confidence.reset();
  }

  /// Whether a counter rose far faster than in the round before the verdict's first. Traffic makes
  /// healthy ports count errors, and those of a node that forwards send pauses.
  bool is_new(std::uint64_t Counters::*counter, const Verdict& place) const {
    if (verdict_.first == 0) return false;
    const auto per_round = [&](Tick first, Tick last) {
      return static_cast<double>(highest(counter, place, topology_, history_, first, last).count) /
             (last + 1 - first);
    };
    return per_round(verdict_.first, now_) >
           tuning_.counters.leading_factor * per_round(verdict_.first - 1, verdict_.first - 1);
  }

  /// Keeps the link of a group whose ports count far more than the others', within these bounds.
  void pick_by(std::uint64_t Counters::*counter, double least, double most) {
    if (verdict_.links.size() < 2) return;
    std::vector<std::pair<double, LinkId>> counts;
    for (const LinkId link : verdict_.links) {
      double count = 0;
      for (const NodeId end : {topology_.link(link).a, topology_.link(link).b})
        count += static_cast<double>(history_.sum(end, link, verdict_.first, now_).*counter);
      counts.emplace_back(count, link);
    }
    std::ranges::sort(counts, std::greater{});
    const auto [count, link] = counts[0];
    if (count < least || count > most || count < tuning_.counters.leading_factor * counts[1].first)
      return;
    // With no past to compare, only a count that no traffic has added to is believed.
    if (verdict_.first == 0 ? counts[1].first > 0 || history_.has_traffic(now_)
                            : !is_new(counter, {.links = {link}}))
      return;
    note(fmt::format("counters pick it from {} that the probes cannot tell apart",
                     count_of(counts.size(), "link")));
    verdict_.links = {link};
    verdict_.leader_confidence.reset();
  }

  std::uint32_t signs_of_loss() {
    note(fmt::format("{:.0f} of {}{:.0f} packets were lost on {} across it", verdict_.failures,
                     verdict_.chance < 1 ? "about " : "", verdict_.trials,
                     count_of(verdict_.probes.size(), "probe")));
    if (verdict_.is_patchy) note("the losses come in bursts, or hit some flows only");
    // Far more errors than lost probes are those of traffic, which PortWatch judges as a rate.
    pick_by(&Counters::crc_errors,
            std::max<double>(tuning_.loss.confirming_count,
                             tuning_.counters.accounting_share * verdict_.failures),
            verdict_.failures / tuning_.counters.accounting_share);
    // The share that a sprayed train loses to a dead link varies too much to tell.
    return sign_if(verdict_.loss_rate > tuning_.loss.down_rate && verdict_.chance == 1, total) |
           signs_of_dropper(verdict_.failures);
  }

  std::uint32_t signs_of_outage() {
    const double dead_count = verdict_.failures - verdict_.no_route_count;
    if (dead_count > 0)
      note(fmt::format("{:.0f} of {:.0f} flows across it lost every packet", dead_count,
                       verdict_.trials - verdict_.no_route_count));
    if (verdict_.no_route_count > 0)
      note(fmt::format("traces no longer follow {} across it",
                       count_of(verdict_.no_route_count, "path")));
    if (verdict_.is_patchy) note("other flows pass, as through a blackhole of some 5-tuples");
    return sign_if(!verdict_.is_patchy, total) | signs_of_dropper(dead_count);
  }

  /// A cable corrupts packets, and a NIC discards good ones.
  std::uint32_t signs_of_dropper(double loss_count) {
    const Reading corrupted = cite(&Counters::crc_errors, "CRC error");
    const Reading discarded = cite(&Counters::discards, "discard");
    discarder_ = discarded.endpoint;
    return sign_if(
        discarded.count > corrupted.count && topology_.is_endpoint(discarded.endpoint) &&
            static_cast<double>(discarded.count) >= tuning_.counters.accounting_share * loss_count,
        discards);
  }

  std::uint32_t signs_of_delay() {
    const Tuning::Shape& shape = tuning_.shape;
    const double rise_ns = verdict_.extra_rtt_ns;
    note(fmt::format("{:.0f} of {:.0f} probes across it take {} longer than their baseline",
                     verdict_.failures, verdict_.trials, time_text(rise_ns)));
    pick_by(&Counters::pause_sent, 1, INFINITY);
    const bool is_shared = verdict_.chance < 1;
    // In a spray, the few packets that meet it are late by much more than the mean is.
    const double late_ns = is_shared ? std::max(rise_ns, 4 * shape.least_waiting_ns) : rise_ns;
    const bool has_waits =
        verdict_.extra_tail_ns > std::max(shape.waiting_tail * late_ns, shape.least_waiting_ns);
    const bool is_stepped = is_shared && has_steps();
    if (has_waits && !is_stepped)
      note(fmt::format("P99 rose by a further {}", time_text(verdict_.extra_tail_ns)));
    const bool lags = verdict_.extra_lag_ns >
                      std::max(shape.queue_lag * rise_ns, shape.usual_lag * verdict_.usual_lag_ns);
    const std::optional<NodeId> host = lone_endpoint();
    std::uint32_t signs =
        sign_if(host.has_value(), at_host) | sign_if(is_shared, in_spray) |
        sign_if(has_waits, waits) | sign_if(is_stepped, stepped) | sign_if(lags, swings) |
        sign_if(verdict_.extra_lag_ns && !lags && !is_shared, shifted) |
        // Too short a run cannot tell a frozen host from its link, and hosts freeze far more often.
        sign_if(!verdict_.is_confirmed && rise_ns > tuning_.delay.host_stall_ns, may_be_stall) |
        sign_if(host && history_.saw_queues(*host, now_, now_) && has_other_load(*host) &&
                    verdict_.extra_tail_ns < 2 * tuning_.delay.host_stall_ns,
                host_queued);
    const Reading sent = cite(&Counters::pause_sent, "sent PFC pause frame");
    const Reading received = cite(&Counters::pause_received, "received PFC pause frame");
    const bool has_no_past = verdict_.first == 0;
    signs |= sign_if(sent.count > 0 && (has_no_past || !topology_.forwards(sent.endpoint) ||
                                        is_new(&Counters::pause_sent, verdict_)),
                     sends_pauses);
    signs |=
        sign_if(received.count > 0 && (has_no_past || is_new(&Counters::pause_received, verdict_)),
                is_paused);
    signs |= sign_if(verdict_.is_steady_step, steady) |
             sign_if(rise_ns > shape.full_buffer_ns &&
                         history_.were_paused(verdict_.endpoints, verdict_.first, now_),
                     backed_up);
    signs |= sign_if(has_other_load(std::nullopt) ||
                         std::ranges::any_of(verdict_.endpoints,
                                             [&](NodeId node) { return has_other_load(node); }),
                     load_moved);
    signs |= sign_if(is_shared && took_over_traffic(), load_moved);
    return signs | signs_of_load(signs);
  }

  /// Whether a port beside its links has lately gone down, whose traffic weights then spread over
  /// them as one even queue.
  bool took_over_traffic() const {
    if (balance_of(topology_.data().routing) == Balance::even) return false;
    return std::ranges::any_of(verdict_.links, [&](LinkId id) {
      return history_.sum(topology_.link(id).a, std::nullopt, 0, now_).link_downs +
                 history_.sum(topology_.link(id).b, std::nullopt, 0, now_).link_downs >
             0;
    });
  }

  /// Whether a node, or else the whole fabric, counts far more signs of queues than before the
  /// delay, or far fewer.
  bool has_other_load(std::optional<NodeId> node) const {
    const auto now = static_cast<double>(history_.queue_sign_count(node, now_));
    const auto before = static_cast<double>(
        verdict_.first == 0 ? 0 : history_.queue_sign_count(node, verdict_.first - 1));
    return std::max(now, before) > tuning_.counters.changed_factor * std::min(now, before);
  }

  bool has_steps() const {
    const std::vector<float>& rises_ns = verdict_.p90_rises_ns;
    const auto fits = [&](float step_ns) {
      const double slack_ns = tuning_.shape.step_tolerance * step_ns + 2 * verdict_.usual_lag_ns;
      const auto count = std::ranges::count_if(rises_ns, [&](float rise_ns) {
        return std::min(std::abs(rise_ns - step_ns), std::abs(rise_ns - 2 * step_ns)) < slack_ns;
      });
      return step_ns > 4 * slack_ns && 5 * static_cast<std::size_t>(count) >= 4 * rises_ns.size();
    };
    return rises_ns.size() >= 3 && std::ranges::any_of(rises_ns, fits);
  }

  /// The endpoint that the verdict names, or all of whose links it does.
  std::optional<NodeId> lone_endpoint() const {
    if (verdict_.node) return topology_.is_endpoint(*verdict_.node) ? verdict_.node : std::nullopt;
    const auto is_named = [&](ArcId arc) {
      return std::ranges::count(verdict_.links, link_of(arc)) > 0;
    };
    for (const LinkId id : verdict_.links)
      for (const NodeId end : {topology_.link(id).a, topology_.link(id).b})
        if (topology_.is_endpoint(end) && std::ranges::all_of(topology_.arcs_from(end), is_named))
          return end;
    return std::nullopt;
  }

  /// How many of the slow probes' endpoints saw signs of a queue in a round.
  std::size_t marked_count(Tick tick) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        verdict_.endpoints, [&](NodeId node) { return history_.saw_queues(node, tick, tick); }));
  }

  /// Marks may come from a queue elsewhere, so they must have begun with the delay, or the delay
  /// must swing as a queue does.
  std::uint32_t signs_of_load(std::uint32_t signs) {
    const std::size_t count = std::max(marked_count(now_), marked_count(verdict_.first));
    if (count == 0) return 0;
    const Tuning::Shape& shape = tuning_.shape;
    const double rise_ns = verdict_.extra_rtt_ns;
    const bool began_together = verdict_.first > 0 && 2 * marked_count(verdict_.first - 1) < count;
    const bool varies = (signs & (shifted | stepped)) != 0
                            ? verdict_.usual_lag_ns > shape.whole_queue_tail * rise_ns
                            : (signs & swings) != 0 ||
                                  verdict_.extra_tail_ns > shape.queue_tail * rise_ns ||
                                  verdict_.tail_ns > shape.whole_queue_tail * rise_ns;
    const bool are_many = 4 * count >= verdict_.endpoints.size();
    if (are_many ? !began_together && !varies : !began_together || !varies) return loaded;
    note(fmt::format("{} of their {} counted ECN marks, CNPs or pauses", count,
                     count_of(verdict_.endpoints.size(), "endpoint")));
    return loaded | marked | sign_if(began_together, host_queued);
  }

  Verdict& verdict_;
  const Topology& topology_;
  const Tuning& tuning_;
  const CounterHistory& history_;
  Tick now_;
  NodeId discarder_ = 0;
};

}  // namespace

void attribute(Verdict& verdict, const Context& context, const CounterHistory& history, Tick now) {
  Attribution(verdict, context, history, now).run();
}

std::uint64_t link_down_count(const Verdict& verdict, const Topology& topology,
                              const CounterHistory& history, Tick since, Tick now) {
  return highest(&Counters::link_downs, verdict, topology, history, since, now).count;
}

}  // namespace fabricscope::diagnosing
