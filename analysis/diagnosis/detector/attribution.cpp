#include "analysis/diagnosis/detector/attribution.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diagnosis/detector/delay_detector.h"
#include "model/basics/text.h"

namespace fabricscope::diagnosing {
namespace {

/// How far P99 moves beyond P50, as a share of P50's own move. A longer or slower cable moves both
/// alike. A queue swings, and pauses and a busy host make some packets wait far longer than most.
constexpr double queue_tail = 0.15;
constexpr double waiting_tail = 1.5;
/// On a busy fabric most probes have a queue's tail, which is about this share of its wait or more.
constexpr double whole_queue_tail = 0.4;
/// A healthy host's P99 swings by this much.
constexpr double least_waiting_ns = 5000;

struct Reading {
  NodeId endpoint = 0;
  std::uint64_t count = 0;
};

/// The endpoint at the verdict's place on which one counter rose most.
Reading highest(std::uint64_t Counters::*counter, const Verdict& verdict, const Topology& topology,
                const CounterHistory& history, Tick since, Tick now) {
  Reading best;
  const auto read = [&](NodeId node, std::optional<LinkId> link) {
    const std::uint64_t count = history.sum(node, link, since, now).*counter;
    if (count > best.count) best = {node, count};
  };
  if (verdict.node) read(*verdict.node, std::nullopt);
  for (const LinkId link : verdict.links) {
    read(topology.link(link).a, link);
    read(topology.link(link).b, link);
  }
  return best;
}

std::string time_text(double ns) { return format_duration(from_ns(std::clamp(ns, 0.0, 1e15))); }

class Attribution {
 public:
  Attribution(Verdict& verdict, const Topology& topology, const CounterHistory& history, Tick now)
      : verdict_(verdict), topology_(topology), history_(history), now_(now) {}

  void of_loss() {
    note(fmt::format("{:.0f} of {:.0f} packets were lost on {} across it", verdict_.failures,
                     verdict_.trials, count_of(verdict_.probes.size(), "probe")));
    if (verdict_.is_patchy) note("the losses come in bursts, or hit some flows only");
    verdict_.kind = verdict_.loss_rate > 0.97 ? FindingKind::down : FindingKind::loss;
    name_dropper(verdict_.failures);
  }

  void of_outage() {
    const double dead_count = verdict_.failures - verdict_.no_route_count;
    if (dead_count > 0)
      note(fmt::format("{:.0f} of {:.0f} flows across it lost every packet", dead_count,
                       verdict_.trials - verdict_.no_route_count));
    if (verdict_.no_route_count > 0)
      note(fmt::format("traces no longer follow {} across it",
                       count_of(verdict_.no_route_count, "path")));
    if (verdict_.is_patchy) note("other flows pass, as through a blackhole of some 5-tuples");
    verdict_.kind = verdict_.is_patchy ? FindingKind::loss : FindingKind::down;
    name_dropper(dead_count);
  }

  void of_delay() {
    note(fmt::format("{:.0f} of {:.0f} probes across it take {} longer than their baseline",
                     verdict_.failures, verdict_.trials, time_text(verdict_.extra_rtt_ns)));
    const bool has_waits =
        verdict_.extra_tail_ns > std::max(waiting_tail * verdict_.extra_rtt_ns, least_waiting_ns);
    if (has_waits) note(fmt::format("P99 rose by a further {}", time_text(verdict_.extra_tail_ns)));
    const std::optional<NodeId> host = lone_endpoint();
    // Too short a run cannot tell a frozen host from its link, and hosts freeze far more often.
    const bool may_be_stall = !verdict_.is_confirmed && verdict_.extra_rtt_ns > host_stall_ns;
    const bool sends_pauses = cite(&Counters::pause_sent, "sent PFC pause frame").count > 0;
    const bool is_paused = cite(&Counters::pause_received, "received PFC pause frame").count > 0;
    if (!sends_pauses && is_congested()) {
      verdict_.kind = FindingKind::congestion;
    } else if (host && (has_waits || may_be_stall) && !sends_pauses && !is_paused) {
      blame(*host, FindingKind::slow_host);
    } else if (sends_pauses || is_paused || has_waits) {
      verdict_.kind = FindingKind::pfc;
    } else if (verdict_.node) {
      blame(*verdict_.node, host ? FindingKind::slow_host : FindingKind::switch_fault);
    } else {
      verdict_.kind = FindingKind::slow_link;
      if (2 * marked_count(now_) > verdict_.endpoints.size())
        note("their endpoints count ECN marks too, so this may be a steady queue");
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

  void blame(NodeId node, FindingKind kind) {
    verdict_.kind = kind;
    verdict_.node = node;
    verdict_.links.clear();
    verdict_.direction_from.reset();
    verdict_.leader_confidence.reset();
    if (kind == FindingKind::slow_host) verdict_.extra_delay_ns = verdict_.extra_rtt_ns;
  }

  /// A cable corrupts packets, and a NIC discards good ones.
  void name_dropper(double loss_count) {
    const Reading corrupted = cite(&Counters::crc_errors, "CRC error");
    const Reading discarded = cite(&Counters::discards, "discard");
    if (verdict_.node)
      blame(*verdict_.node, topology_.is_endpoint(*verdict_.node) ? FindingKind::endpoint
                                                                  : FindingKind::switch_fault);
    else if (discarded.count > corrupted.count &&
             static_cast<double>(discarded.count) >= 0.3 * loss_count)
      blame(discarded.endpoint, FindingKind::endpoint);
  }

  /// The endpoint that the verdict names, or whose only link in use it does.
  std::optional<NodeId> lone_endpoint() const {
    if (verdict_.node) return topology_.is_endpoint(*verdict_.node) ? verdict_.node : std::nullopt;
    for (const LinkId id : verdict_.links)
      for (const NodeId end : {topology_.link(id).a, topology_.link(id).b})
        if (topology_.is_endpoint(end) && topology_.arcs_from(end).size() == 1) return end;
    return std::nullopt;
  }

  /// How many of the slow probes' endpoints saw ECN marks or CNPs in a round.
  std::size_t marked_count(Tick tick) const {
    return static_cast<std::size_t>(std::ranges::count_if(verdict_.endpoints, [&](NodeId node) {
      const Counters counted = history_.sum(node, std::nullopt, tick, tick);
      return counted.ecn_marked + counted.cnp_sent + counted.cnp_received > 0;
    }));
  }

  /// Marks may come from a queue elsewhere, so they must have begun with the delay, or the delay
  /// must swing as a queue does.
  bool is_congested() {
    const std::size_t count = std::max(marked_count(now_), marked_count(verdict_.first));
    const bool began_together = verdict_.first > 0 && 2 * marked_count(verdict_.first - 1) < count;
    const bool swings = verdict_.extra_tail_ns > queue_tail * verdict_.extra_rtt_ns ||
                        verdict_.tail_ns > whole_queue_tail * verdict_.extra_rtt_ns;
    if (count == 0 || !(began_together || swings)) return false;
    if (4 * count < verdict_.endpoints.size() && !(began_together && swings)) return false;
    note(fmt::format("{} of their {} counted ECN marks or CNPs", count,
                     count_of(verdict_.endpoints.size(), "endpoint")));
    return true;
  }

  Verdict& verdict_;
  const Topology& topology_;
  const CounterHistory& history_;
  Tick now_;
};

}  // namespace

void attribute(Verdict& verdict, const Topology& topology, const CounterHistory& history,
               Tick now) {
  Attribution attribution(verdict, topology, history, now);
  if (verdict.symptom == Symptom::loss) attribution.of_loss();
  if (verdict.symptom == Symptom::outage) attribution.of_outage();
  if (verdict.symptom == Symptom::delay) attribution.of_delay();
}

std::uint64_t link_down_count(const Verdict& verdict, const Topology& topology,
                              const CounterHistory& history, Tick since, Tick now) {
  return highest(&Counters::link_downs, verdict, topology, history, since, now).count;
}

}  // namespace fabricscope::diagnosing
