#include "analysis/diagnosis/causes/port_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "model/basics/quantile.h"
#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "model/graph/ports.h"

namespace fabricscope::diagnosing {
namespace {

/// The longest that one PFC frame holds a sender: 65,535 quanta of 512 bits.
constexpr double pause_bits = 65535.0 * 512;

}  // namespace

PortWatch::PortWatch(const Context& context)
    : topology_(*context.topology), tuning_(context.tuning) {
  for (ArcId arc = 0; arc < topology_.arc_count(); ++arc)
    ++port_counts_[topology_.is_endpoint(topology_.tail(arc)) ? 1 : 0];
}

PortWatch::Port& PortWatch::port_of(const CounterRecord& record) {
  const auto [entry, is_new] = ports_.try_emplace({record.endpoint, record.port});
  Port& port = entry->second;
  if (!is_new) return port;
  port.node = record.endpoint;
  for (const ArcId arc : topology_.arcs_from(port.node)) {
    if (!is_counted_port(topology_, arc, record.port)) continue;
    port.links.push_back(link_of(arc));
    port.nominal_gbps = std::max(port.nominal_gbps, topology_.link(link_of(arc)).rate_gbps);
  }
  return port;
}

template <typename RateOf>
void PortWatch::judge(const Rated& rows, std::uint64_t Counters::*counter, Spell Port::*spell,
                      double least, const RateOf& rate_of) {
  const auto side_of = [&](const Port& port) { return topology_.is_endpoint(port.node) ? 1 : 0; };
  std::array<std::vector<double>, 2> rates;
  for (const auto& [port, record] : rows)
    if (record->counters.*counter > 0) rates[side_of(*port)].push_back(rate_of(*port, *record));
  // A port that counted nothing has no row, so the median is of those with one only if most have.
  std::array<double, 2> usual{};
  for (const std::size_t side : {0, 1})
    if (const std::size_t quiet_count =
            port_counts_[side] - std::min(port_counts_[side], rates[side].size());
        rates[side].size() > quiet_count + 2)
      usual[side] = value_at_rank(std::span(rates[side]), (rates[side].size() - quiet_count) / 2);
  for (const auto& [port, record] : rows) {
    const std::uint64_t count = record->counters.*counter;
    if (count == 0) continue;
    const double rate = rate_of(*port, *record);
    if (rate < std::max(least, tuning_.counters.over_peers * usual[side_of(*port)])) continue;
    Spell& own = port->*spell;
    own.extend(now_, tuning_.counters.longest_gap_rounds);
    own.count += count;
    own.rate_sum += rate;
  }
}

void PortWatch::add_round(Tick now, double seconds, double background,
                          std::span<const CounterRecord> records) {
  now_ = now;
  Rated rows;
  bool has_new_rate = false;
  for (const CounterRecord& record : records) {
    Port& port = port_of(record);
    if (port.links.empty()) continue;
    rows.emplace_back(&port, &record);
    port.counts_frames = record.received_count.has_value();
    if (record.rate_gbps && record.rate_gbps != port.rate_gbps) {
      port.rate_gbps = record.rate_gbps;
      port.top_gbps = std::max(port.top_gbps, *record.rate_gbps);
      port.rate_since = now;
      has_new_rate = true;
    }
    if (record.counters.link_downs == 0) continue;
    port.down_count += record.counters.link_downs;
    port.downs.emplace_back(now, record.counters.link_downs);
    while (port.downs.front().first + max_window_rounds <= now) port.downs.pop_front();
  }
  if (has_new_rate) compare_rates();

  // Without a count of its frames a port is taken to be full, which gives the lowest rate.
  const auto frame_bits =
      static_cast<double>(topology_.physics().wire_bytes(topology_.physics().mtu_bytes)) * 8;
  const auto bits_of = [&](const Port& port) {
    return seconds * 1e9 * (port.top_gbps > 0 ? port.top_gbps : port.nominal_gbps);
  };
  const double least =
      std::max(tuning_.counters.least_error_rate, tuning_.loss.least_over_background * background);
  for (const auto& pair : {std::pair{&Counters::crc_errors, &Port::errors},
                           std::pair{&Counters::discards, &Port::discards}})
    judge(rows, pair.first, pair.second, least, [&](const Port& port, const CounterRecord& record) {
      const auto count = static_cast<double>(record.counters.*pair.first);
      if (count < least * tuning_.counters.least_frame_count) return 0.0;
      return count / std::max(count, record.received_count
                                         ? static_cast<double>(*record.received_count) + count
                                         : bits_of(port) / frame_bits);
    });
  for (const auto& pair : {std::pair{&Counters::pause_sent, &Port::pauses},
                           std::pair{&Counters::pause_received, &Port::holds}})
    judge(rows, pair.first, pair.second, tuning_.counters.least_paused_share,
          [&](const Port& port, const CounterRecord& record) {
            return static_cast<double>(record.counters.*pair.first) * pause_bits / bits_of(port);
          });
  traffic_.clear();
  for (const auto& [port, record] : rows) add_traffic(*port, *record, bits_of(*port));
}

/// A slow port is never full: its queue is its own fault's. `bits` is what it can carry a round.
void PortWatch::add_traffic(const Port& port, const CounterRecord& record, double bits) {
  const double gbps = port.top_gbps > 0
                          ? port.top_gbps
                          : port.nominal_gbps * static_cast<double>(port.links.size());
  const auto add = [&](ArcId arc, double load_gbps, std::uint64_t pause_count) {
    const bool is_paused =
        static_cast<double>(pause_count) * pause_bits >= tuning_.counters.least_paused_share * bits;
    if (load_gbps == 0 && !is_paused) return;
    ArcTraffic& seen = traffic_[arc];
    if (!is_slow(port) && load_gbps <= tuning_.pauses.highest_share * gbps)
      seen.fill = std::max(seen.fill, load_gbps / gbps);
    seen.is_paused = seen.is_paused || is_paused;
    if (topology_.head(arc) == port.node)
      seen.is_told_by_head = is_paused && seen.fill > 0 && load_gbps > 0;
  };
  for (const LinkId link : port.links) {
    const ArcId out = topology_.arc_from(port.node, link);
    add(out, record.load.sent_gbps, record.counters.pause_received);
    add(opposite(out), record.load.received_gbps, record.counters.pause_sent);
  }
}

/// A discovered fabric does not know its rates, so the nominal one counts only through the peers.
void PortWatch::compare_rates() {
  std::map<std::tuple<std::string_view, double, bool>, std::vector<Port*>> tiers;
  for (auto& [key, port] : ports_)
    if (port.top_gbps > 0)
      tiers[{topology_.link(port.links[0]).role, port.nominal_gbps,
             topology_.is_endpoint(port.node)}]
          .push_back(&port);
  for (const auto& [tier, members] : tiers) {
    std::vector<double> tops;
    for (const Port* port : members) tops.push_back(port->top_gbps);
    const double usual_gbps = quantile(std::span(tops), 0.75);
    const auto slow_count = std::ranges::count_if(
        tops, [&](double top) { return top < tuning_.rate.healthy_share * usual_gbps; });
    const bool do_agree = members.size() >= tuning_.counters.least_rated_peer_count &&
                          (slow_count == 1 ||
                           static_cast<double>(slow_count) <= tuning_.counters.mixed_speed_share *
                                                                  static_cast<double>(tops.size()));
    for (Port* port : members) port->peers_gbps = do_agree ? usual_gbps : 0;
  }
}

bool PortWatch::is_slow(const Port& port) const {
  return port.rate_gbps > 0 &&
         port.rate_gbps < tuning_.rate.healthy_share * std::max(port.top_gbps, port.peers_gbps);
}

std::vector<LinkId> PortWatch::slow_links() const {
  std::vector<LinkId> links;
  for (const auto& [key, port] : ports_)
    if (port.links.size() == 1 && is_slow(port)) links.push_back(port.links[0]);
  sort_unique(links);
  return links;
}

bool PortWatch::reports_full_rate(LinkId link) const {
  for (const NodeId end : {topology_.link(link).a, topology_.link(link).b})
    for (auto entry = ports_.lower_bound({end, ""});
         entry != ports_.end() && entry->first.first == end; ++entry)
      if (const Port& port = entry->second;
          port.links == std::vector{link} && port.rate_gbps > 0 && !is_slow(port))
        return true;
  return false;
}

bool PortWatch::is_open(const Spell& spell) const {
  return spell.round_count >= tuning_.counters.least_rounds &&
         spell.count >= tuning_.counters.least_error_count && spell.last == now_;
}

Verdict PortWatch::verdict_at(const Port& port, Symptom symptom, FindingKind kind, Tick first,
                              Tick last, const std::string& deed) const {
  Verdict verdict =
      counted_verdict(symptom, kind, first, last, topology_.node(port.node).name + " " + deed);
  verdict.links = port.links;
  return verdict;
}

void PortWatch::add_state_verdicts(const Port& port, bool is_down,
                                   std::vector<Verdict>& verdicts) const {
  std::uint64_t down_count = 0;
  Tick first = now_;
  Tick last = now_;
  Tick longest_pause = 0;
  for (const auto& [tick, count] : port.downs) {
    if (tick + max_window_rounds <= now_) continue;
    if (down_count > 0) longest_pause = std::max(longest_pause, tick - last);
    first = std::min(first, last = tick);
    down_count += count;
  }
  if (is_down) {
    verdicts.push_back(verdict_at(port, Symptom::outage, FindingKind::down,
                                  std::min(first, port.rate_since), now_, "reports its port down"));
  } else if (down_count >= 2 &&
             now_ - last <= std::max(tuning_.counters.flap_rounds, 2 * longest_pause)) {
    verdicts.push_back(verdict_at(port, Symptom::loss, FindingKind::flap, first, last,
                                  "counted " + count_of(port.down_count, "link-down")));
  }
  if (!is_slow(port)) return;
  const bool has_dropped = port.rate_gbps < port.top_gbps;
  Verdict& verdict = verdicts.emplace_back(
      verdict_at(port, Symptom::rate, FindingKind::slow_link, port.rate_since, now_,
                 fmt::format("reports {:g} Gb/s, where {} {:g}", port.rate_gbps.value_or(0),
                             has_dropped ? "it had" : "its peers have",
                             has_dropped ? port.top_gbps : port.peers_gbps)));
  // It may be a slower NIC by design, unless the fabric's description says otherwise.
  if (!has_dropped && port.peers_gbps != port.nominal_gbps) verdict.certainty = 0.9;
}

Verdict PortWatch::verdict_on(const Port& port, const Spell& spell, Symptom symptom,
                              FindingKind kind, std::string_view event) const {
  return verdict_at(port, symptom, kind, spell.first, spell.last,
                    fmt::format("counted {} in {}", count_of(spell.count, event),
                                count_of(spell.round_count, "round")));
}

void PortWatch::add_loss_verdicts(const Port& port, std::vector<Verdict>& verdicts) const {
  const auto add_loss = [&](const Spell& spell, FindingKind kind, std::string_view event) {
    Verdict& verdict = verdicts.emplace_back(verdict_on(port, spell, Symptom::loss, kind, event));
    const double rate = spell.rate_sum / spell.round_count;
    verdict.evidence.back() += fmt::format(
        ", {}{} of its frames", port.counts_frames ? "" : "at least ", format_percent(rate));
    if (port.counts_frames) verdict.loss_rate = rate;
    verdict.trials = static_cast<double>(spell.count) / rate;
  };
  if (is_open(port.errors)) add_loss(port.errors, FindingKind::loss, "CRC error");
  // A switch discards when traffic fills it, which is no fault of its own.
  if (!topology_.is_endpoint(port.node)) return;
  if (is_open(port.discards)) {
    add_loss(port.discards, FindingKind::endpoint, "discard");
    verdicts.back().node = port.node;
    verdicts.back().links.clear();
  }
}

/// Pauses from several ports are their node's. An endpoint that forwards pauses when a queue behind
/// it is full, as a switch does, so it is at fault only if it pauses all its links.
void PortWatch::add_pause_verdicts(std::vector<Verdict>& verdicts) const {
  std::map<NodeId, std::vector<LinkId>> paused;
  std::map<NodeId, Verdict> by_node;
  for (const auto& [key, port] : ports_) {
    if (!topology_.is_endpoint(port.node) || !is_open(port.pauses)) continue;
    std::ranges::copy(port.links, std::back_inserter(paused[port.node]));
    // It has paused all its links only since the last of them.
    const auto known = by_node.find(port.node);
    if (known == by_node.end() ||
        (topology_.forwards(port.node) && port.pauses.first > known->second.first))
      by_node[port.node] =
          verdict_on(port, port.pauses, Symptom::delay, FindingKind::pfc, "sent PFC pause frame");
  }
  for (auto& [node, verdict] : by_node) {
    std::vector<LinkId>& links = paused[node];
    sort_unique(links);
    if (topology_.forwards(node) && links.size() < topology_.arcs_from(node).size()) continue;
    verdict.is_pause_source = true;
    if (links.size() > verdict.links.size()) {
      verdict.node = node;
      verdict.links.clear();
      verdict.evidence.back() +=
          fmt::format(" on one of {} that it pauses", count_of(links.size(), "link"));
    }
    verdicts.push_back(std::move(verdict));
  }
}

/// A node is down if the links to several of its neighbours are, and no port says that one is up.
void PortWatch::merge_dead_nodes(std::vector<Verdict>& verdicts) const {
  std::map<NodeId, std::set<NodeId>> lost_neighbours;
  for (const Verdict& verdict : verdicts) {
    if (verdict.kind != FindingKind::down) continue;
    for (const LinkId id : verdict.links) {
      lost_neighbours[topology_.link(id).a].insert(topology_.link(id).b);
      lost_neighbours[topology_.link(id).b].insert(topology_.link(id).a);
    }
  }
  for (const auto& [node, neighbours] : lost_neighbours) {
    const auto is_up = [&](ArcId arc) { return reports_full_rate(link_of(arc)); };
    if (neighbours.size() < 2 || std::ranges::any_of(topology_.arcs_from(node), is_up)) continue;
    Verdict whole = counted_verdict(
        Symptom::outage,
        topology_.is_endpoint(node) ? FindingKind::endpoint : FindingKind::switch_fault, now_, now_,
        "ports report its links down, to " + count_of(neighbours.size(), "neighbour"));
    whole.node = node;
    // Two cables that went at different times are two faults.
    if (neighbours.size() == 2) {
      std::vector<Tick> starts;
      for (const Verdict& part : verdicts)
        if (part.kind == FindingKind::down && touches(topology_, whole, part))
          starts.push_back(part.first);
      if (!starts.empty() && std::ranges::max(starts) > std::ranges::min(starts) + 1) continue;
    }
    const std::size_t count = std::erase_if(verdicts, [&](const Verdict& part) {
      const bool is_part = part.kind == FindingKind::down && touches(topology_, whole, part);
      if (is_part) whole.first = std::min(whole.first, part.first);
      return is_part;
    });
    if (count > 0) verdicts.push_back(std::move(whole));
  }
}

std::vector<Verdict> PortWatch::verdicts(const std::function<bool(LinkId)>& has_carried) const {
  std::vector<Verdict> verdicts;
  for (const auto& [key, port] : ports_) {
    const bool is_down =
        port.rate_gbps == 0 &&
        (port.rate_since + 1 >= now_ || port.links.size() != 1 || !has_carried(port.links[0]));
    add_state_verdicts(port, is_down, verdicts);
    add_loss_verdicts(port, verdicts);
  }
  add_pause_verdicts(verdicts);
  merge_dead_nodes(verdicts);
  return verdicts;
}

void PortWatch::add_notes(std::vector<Note>& notes) const {
  Note once{"link_down_once", "went down once and came back"};
  Note slower{"port_rate", "had a lower rate than the fabric's description from the start"};
  Note paused{"paused",
              "had a port that was paused far more than its peers: a queue further on holds its "
              "traffic up"};
  for (const auto& [key, port] : ports_) {
    const bool is_mixed = port.top_gbps > 0 && port.peers_gbps == 0 && !is_slow(port) &&
                          port.top_gbps < tuning_.rate.healthy_share * port.nominal_gbps;
    for (const LinkId link : port.links) {
      if (port.down_count == 1 && port.rate_gbps != 0)
        once.links.push_back(topology_.link(link).name);
      if (is_open(port.holds)) paused.links.push_back(topology_.link(link).name);
      if (is_mixed) slower.links.push_back(topology_.link(link).name);
    }
  }
  for (Note* note : {&once, &slower, &paused}) {
    sort_unique(note->links);
    note->text = count_of(note->links.size(), "link") + " " + note->text;
    if (!note->links.empty()) notes.push_back(std::move(*note));
  }
}

}  // namespace fabricscope::diagnosing
