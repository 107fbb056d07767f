#include "analysis/discovery/explorer.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <unordered_set>
#include <utility>

#include "analysis/discovery/aliases.h"
#include "analysis/discovery/stop_rule.h"
#include "model/basics/log.h"
#include "model/basics/random.h"

namespace fabricscope::discovery {
namespace {

constexpr int max_stage_count = 100;
constexpr int max_draw_count = 32;
constexpr int max_retry_count = 4;
/// An interface that has reached nobody tries this many times its share of destinations.
constexpr std::uint32_t isolated_effort = 8;
/// Small fabrics spend this many flows on their pairs of groups, up to a limit for each pair.
constexpr std::size_t small_sweep_flow_count = 8192;
constexpr std::size_t max_flows_per_pair = 12;
/// The search for links that serve few pairs goes on in at most this many portions.
constexpr int max_portion_count = 32;
constexpr std::size_t max_nearby_count = 64;

/// Interfaces that hang on the same switches, and so have the same routes, under their first.
struct InterfaceGroups {
  std::vector<Alias> of;
  std::vector<std::vector<Alias>> members;
  /// The groups that have a first hop.
  std::vector<Alias> placed;

  InterfaceGroups(const Survey& survey, const HopGraph& graph, std::size_t max_link_count)
      : members(survey.interface_count()) {
    std::map<std::vector<Alias>, Alias> by_switches;
    for (Alias alias = 0; alias < survey.interface_count(); ++alias) {
      std::vector<Alias> heads;
      for (const SeenArc& arc : graph.from(alias)) heads.push_back(arc.head);
      const bool is_alone =
          heads.empty() || heads.size() > max_link_count || survey.is_interface(heads.front());
      of.push_back(is_alone ? alias : by_switches.try_emplace(heads, alias).first->second);
      members[of.back()].push_back(alias);
      if (of.back() == alias && !heads.empty()) placed.push_back(alias);
    }
  }
};

/// How the pairs of groups are tried: a cable that joins two groups directly may carry no traffic
/// but theirs.
enum class Sweep { undecided, all_pairs, in_portions, over };

std::size_t neighbour_pair_count(const HopGraph& graph) {
  std::size_t count = 0;
  for (const SeenArc& arc : graph.arcs())
    count += &arc == graph.between(arc.tail, arc.head).data() &&
             (arc.tail < arc.head || graph.between(arc.head, arc.tail).empty());
  return count;
}

class Explorer {
 public:
  Explorer(const Survey& survey, double risk, std::uint64_t seed)
      : survey_(survey),
        risk_(risk),
        random_(seed),
        spread_counts_(survey.interface_count()),
        retry_counts_(survey.interface_count()) {}

  /// Empty when nothing is left to try.
  std::vector<FlowChoice> next_flows(double silent_share) {
    const AliasResolution aliases = resolve_aliases(survey_, silent_share);
    const HopGraph graph(survey_, aliases.nodes);
    const InterfaceGroups groups(survey_, graph, SIZE_MAX);
    const std::size_t first = chosen_.size();
    if (first == 0) add_neighbours_in_list();
    if (first > 0) retry_unplaced(graph);
    spread_from_interfaces(graph);
    if (chosen_.size() == first && aliases.unconfirmed_flows.size() > groups.placed.size() / 8)
      serve(confirmations(aliases), groups);
    if (chosen_.size() == first) trace_between_neighbours(graph, aliases);
    if (chosen_.size() == first) sweep_pairs(graph);
    if (chosen_.size() == first) {
      std::vector<FlowDemand> demands =
          open_demands(survey_, aliases.nodes, graph, groups.of, risk_);
      result_.unproven_count =
          static_cast<std::size_t>(std::ranges::count_if(demands, &FlowDemand::is_binding));
      std::ranges::copy(confirmations(aliases), std::back_inserter(demands));
      serve(demands, groups);
    }
    std::vector<FlowChoice> flows(chosen_.begin() + static_cast<std::ptrdiff_t>(first),
                                  chosen_.end());
    // Spreads each batch over the routers, and so over their rate limits.
    random_.shuffle(flows);
    result_.is_finished = flows.empty();
    return flows;
  }

  const Exploration& result() const { return result_; }

 private:
  Alias any_of(std::span<const Alias> aliases) { return aliases[random_.below(aliases.size())]; }

  /// Adds a flow not tried before, unless the ends that `draw` gives have no source port left.
  template <typename Draw>
  bool add_flow(const Draw& draw) {
    for (int attempt = 0; attempt < max_draw_count; ++attempt) {
      const auto [src, dst] = draw();
      if (src == dst) continue;
      const SourcePort sport = any_port(survey_.interface(src).interface, random_);
      if (!tried_.insert(mix(pair_key(src, dst), sport)).second) continue;
      chosen_.push_back({src, dst, sport});
      return true;
    }
    return false;
  }

  /// Lists tend to keep a server's or a board's endpoints together. That only speeds the search.
  void add_neighbours_in_list() {
    for (Alias alias = 1; alias < survey_.interface_count(); ++alias)
      add_flow([&] { return std::pair(alias - 1, alias); });
  }

  /// Where most pairs have no route, random destinations may all fail.
  void retry_unplaced(const HopGraph& graph) {
    std::map<std::string_view, std::vector<Alias>> by_server;
    for (Alias alias = 0; alias < survey_.interface_count(); ++alias)
      by_server[survey_.interface(alias).server].push_back(alias);
    for (Alias src = 0; src < survey_.interface_count(); ++src) {
      if (!graph.from(src).empty() || retry_counts_[src]++ >= max_retry_count) continue;
      const Alias partner = survey_.partner(src);
      const std::vector<Alias>& mates = by_server[survey_.interface(src).server];
      add_flow([&] { return std::pair(src, partner != none ? partner : any_of(mates)); });
    }
  }

  void spread_from_interfaces(const HopGraph& graph) {
    const std::uint32_t count = survey_.interface_count();
    for (Alias src = 0; src < count; ++src) {
      const auto exit_count = static_cast<std::uint32_t>(graph.from(src).size());
      std::uint32_t wanted =
          flows_to_rule_out(std::max(1U, exit_count), first_hop_risk(survey_, risk_));
      if (spread_counts_[src] > 0 && survey_.partner(src) == none) wanted *= isolated_effort;
      for (; spread_counts_[src] < wanted; ++spread_counts_[src])
        add_flow([&] { return std::pair(src, static_cast<Alias>(random_.below(count))); });
    }
  }

  /// Far traces seldom end on a given cable between two endpoints, and only those that do show
  /// whose port it leads to. So this traces across the cables whose other direction, or a single
  /// trace, is all that is known.
  void trace_between_neighbours(const HopGraph& graph, const AliasResolution& aliases) {
    const auto trace = [&](Alias src, Alias dst) {
      if (!survey_.is_interface(src) || !survey_.is_interface(dst) ||
          !neighbour_pairs_.insert(pair_key(src, dst)).second)
        return;
      for (std::uint32_t count = 0; count < aliases.needed_support; ++count)
        add_flow([&] { return std::pair(src, dst); });
    };
    for (const SeenArc& arc : graph.arcs())
      if (graph.between(arc.head, arc.tail).empty()) trace(arc.head, arc.tail);
    for (const std::uint32_t index : aliases.unconfirmed_flows) {
      const TracedFlow& flow = survey_.flows()[index];
      if (const std::uint32_t last = graph.arc_at(flow, flow.hop_count - 1); last != none)
        trace(graph.arcs()[last].tail, flow.dst);
    }
  }

  void sweep_pairs(const HopGraph& graph) {
    // An endpoint with several links may have one more that its fellows lack.
    const InterfaceGroups groups(survey_, graph, 1);
    if (sweep_ == Sweep::undecided) {
      const bool has_rare_arcs =
          std::ranges::any_of(graph.arcs(), [](const SeenArc& arc) { return arc.flow_count == 1; });
      sweep_order_ = groups.placed;
      random_.shuffle(sweep_order_);
      portion_size_ = std::max(small_sweep_flow_count, chosen_.size());
      if (sweep_order_.size() * sweep_order_.size() <= portion_size_)
        sweep_ = Sweep::all_pairs;
      else
        sweep_ = has_rare_arcs ? Sweep::in_portions : Sweep::over;
    }
    if (sweep_ == Sweep::all_pairs && groups.placed.size() > 1) sweep_all_pairs(groups);
    if (sweep_ == Sweep::in_portions && !sweep_nearby(graph)) sweep_next_portion(graph);
  }

  /// In a mesh of endpoints, the ends of a missing cable are two or three known cables apart.
  /// Returns whether there were such pairs left to try.
  bool sweep_nearby(const HopGraph& graph) {
    constexpr int farthest_link_count = 3;
    const std::size_t first = chosen_.size();
    for (Alias src = 0; src < survey_.interface_count(); ++src) {
      std::vector<std::pair<Alias, int>> near{{src, 0}};
      for (std::size_t next = 0; next < near.size() && near.size() < max_nearby_count; ++next) {
        const auto [at, link_count] = near[next];
        if (link_count == farthest_link_count) break;
        for (const SeenArc& arc : graph.from(at))
          if (survey_.is_interface(arc.head) &&
              std::ranges::count(near, arc.head, &std::pair<Alias, int>::first) == 0)
            near.emplace_back(arc.head, link_count + 1);
      }
      for (const auto& entry : near)
        if (entry.second > 1 && src < entry.first &&
            nearby_pairs_.insert(pair_key(src, entry.first)).second)
          add_flow([&] { return std::pair(src, entry.first); });
    }
    return chosen_.size() > first;
  }

  /// Goes on for as long as each portion shows new links.
  void sweep_next_portion(const HopGraph& graph) {
    const std::size_t count = sweep_order_.size();
    const std::size_t known_count = neighbour_pair_count(graph);
    log_debug(fmt::format("{} pairs of neighbours are known", known_count));
    const bool is_open =
        std::exchange(known_pair_count_, known_count) != known_count && 2 * sweep_offset_ < count;
    if (!is_open || portion_count_++ == max_portion_count) {
      result_.may_lack_local_links = is_open;
      sweep_ = Sweep::over;
      return;
    }
    for (std::size_t size = 0; size < portion_size_ && 2 * sweep_offset_ < count; size += count) {
      ++sweep_offset_;
      for (std::size_t i = 0; i < count; ++i)
        add_flow(
            [&] { return std::pair(sweep_order_[i], sweep_order_[(i + sweep_offset_) % count]); });
    }
  }

  void sweep_all_pairs(const InterfaceGroups& groups) {
    const std::size_t count = groups.placed.size();
    std::vector<std::size_t> places(survey_.interface_count(), count);
    for (std::size_t place = 0; place < count; ++place) places[groups.placed[place]] = place;
    std::vector<std::uint32_t> done((count + 1) * (count + 1));
    const auto done_between = [&](Alias src, Alias dst) -> std::uint32_t& {
      return done[places[src] * (count + 1) + places[dst]];
    };
    for (const FlowChoice& flow : chosen_) ++done_between(groups.of[flow.src], groups.of[flow.dst]);
    const std::size_t wanted =
        std::clamp<std::size_t>(small_sweep_flow_count / count / count, 1, max_flows_per_pair);
    for (const Alias src : groups.placed) {
      for (const Alias dst : groups.placed) {
        const auto draw = [&] {
          const Alias member = any_of(groups.members[src]);
          return std::pair(member, any_of(groups.members[dst]));
        };
        while (src != dst && done_between(src, dst) < wanted && add_flow(draw))
          ++done_between(src, dst);
      }
    }
  }

  std::vector<FlowDemand> confirmations(const AliasResolution& aliases) const {
    std::vector<FlowDemand> demands;
    for (const std::uint32_t index : aliases.unconfirmed_flows)
      demands.push_back({.src = survey_.flows()[index].src,
                         .dst = survey_.flows()[index].dst,
                         .flow_count = static_cast<double>(aliases.needed_support),
                         .flow_limit = 4.0 * aliases.needed_support});
    return demands;
  }

  /// Demands between the same ends share their flows, and double them while they stay open.
  void serve(const std::vector<FlowDemand>& demands, const InterfaceGroups& groups) {
    const std::uint32_t count = survey_.interface_count();
    std::map<std::pair<Alias, Alias>, double> wanted;
    for (const FlowDemand& demand : demands) {
      const std::pair ends(demand.needs_src ? demand.src : count + groups.of[demand.src],
                           demand.needs_dst ? demand.dst : count + groups.of[demand.dst]);
      const double spent = spent_[ends];
      wanted[ends] = std::max(
          wanted[ends], std::min(std::max(demand.flow_count, spent), demand.flow_limit - spent));
    }
    // Flows for one demand help others too, so look again before spending much.
    double total = 1;
    for (const auto& [ends, flow_count] : wanted) total += flow_count;
    const double scale = std::min(1.0, (1024 + static_cast<double>(chosen_.size()) / 4) / total);
    const auto member = [&](Alias end) {
      return end < count ? end : any_of(groups.members[end - count]);
    };
    for (const auto& entry : wanted) {
      const auto draw = [&] {
        const Alias src = member(entry.first.first);
        return std::pair(src, member(entry.first.second));
      };
      auto left = static_cast<std::int64_t>(std::ceil(entry.second * scale));
      for (; left > 0 && add_flow(draw); --left) ++spent_[entry.first];
    }
  }

  const Survey& survey_;
  double risk_;
  Random random_;
  std::vector<FlowChoice> chosen_;
  std::unordered_set<std::uint64_t> tried_;
  std::vector<std::uint32_t> spread_counts_;
  std::vector<int> retry_counts_;
  /// By the ends of a demand: an interface, or the interface count plus a group.
  std::map<std::pair<Alias, Alias>, double> spent_;
  Sweep sweep_ = Sweep::undecided;
  std::unordered_set<std::uint64_t> nearby_pairs_;
  std::unordered_set<std::uint64_t> neighbour_pairs_;
  /// A sweep in portions pairs each group with the one `sweep_offset_` places on in this order.
  std::vector<Alias> sweep_order_;
  std::size_t sweep_offset_ = 0;
  std::size_t portion_size_ = 0;
  int portion_count_ = 0;
  std::size_t known_pair_count_ = 0;
  Exploration result_;
};

}  // namespace

Exploration explore(Survey& survey, TraceChecker& checker, double risk, std::uint64_t seed) {
  const PacedTracer& tracer = checker.tracer();
  Explorer explorer(survey, risk, seed);
  for (int stage = 0; stage < max_stage_count && !tracer.is_exhausted(); ++stage) {
    const std::vector<FlowChoice> flows = explorer.next_flows(tracer.silent_share());
    if (flows.empty()) break;
    log_debug(
        fmt::format("plane {}, stage {}: tracing {} flows", survey.plane(), stage, flows.size()));
    survey.observe(flows, checker);
  }
  return explorer.result();
}

}  // namespace fabricscope::discovery
