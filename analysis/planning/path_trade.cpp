#include "analysis/planning/path_trade.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/planning/row_space.h"

namespace fabricscope::planning {
namespace {

/// Up to this many paths, hunting the planned one costs about the same, and conditions better.
constexpr double max_odds_to_hunt = 8;
constexpr std::uint32_t nobody = UINT32_MAX;

/// Matches probes of one length with their tasks. Task i is what probe i was planned to tell.
class Trade {
 public:
  Trade(const ProbeSpace& space, PortMap& ports, const RowSpace& shorter)
      : space_(space), ports_(ports), shorter_(shorter) {}

  /// False for a probe that has nothing to trade.
  bool enter(PlannedProbe& probe) {
    const auto is_bundled = [&](ArcId arc) {
      return space_.bundle_size(link_of(space_.stand_in(arc))) > 1;
    };
    if (probe.footprint != Footprint::pinned || probe.sport || space_.has_known_ports() ||
        probe.reply_path != mirrored(probe.path) || std::ranges::any_of(probe.path, is_bundled) ||
        space_.odds(probe.path) <= max_odds_to_hunt || is_zero(news_of(probe.path)))
      return false;
    tasks_[news_of(probe.path).value()].push_back(static_cast<std::uint32_t>(traders_.size()));
    traders_.push_back({&probe, &ports_.follow(pair_of(space_.topology(), probe.path)),
                        &ports_.follow(pair_of(space_.topology(), probe.reply_path))});
    holders_.push_back(nobody);
    return true;
  }

  void run() {
    std::vector<const Path*> ways;
    for (const Trader& trader : traders_)
      ways.insert(ways.end(), {&trader.probe->path, &trader.probe->reply_path});
    ports_.sample(ways,
                  [&](std::size_t way) { return is_served(static_cast<std::uint32_t>(way / 2)); });
    for (const Trader& trader : traders_) {
      if (trader.task == nobody) continue;
      const Offer& offer = *std::ranges::find(trader.offers, trader.task, &Offer::task);
      PlannedProbe& probe = *trader.probe;
      probe.path = offer.path;
      probe.reply_path = mirrored(offer.path);
      probe.sport = offer.sport;
      probe.reply_sport = offer.reply_sport;
    }
  }

 private:
  struct Offer {
    std::uint32_t task = 0;
    Path path;
    SourcePort sport = 0;
    SourcePort reply_sport = 0;
  };
  struct Trader {
    PlannedProbe* probe = nullptr;
    const std::vector<Sighting>* outs = nullptr;
    const std::vector<Sighting>* backs = nullptr;
    std::vector<Offer> offers;
    /// The sightings of each way that were compared so far.
    std::size_t out_count = 0;
    std::size_t back_count = 0;
    std::uint32_t task = nobody;
  };

  /// Equal for two paths exactly if they differ by a sum of shorter probes.
  Residue news_of(const Path& path) const {
    Residue sum;
    for (const ArcId arc : path) sum += shorter_.weight(link_of(space_.stand_in(arc)));
    return sum;
  }

  void add_offers(Trader& trader, const Sighting& out, const Sighting& back) {
    const auto found = tasks_.find(news_of(out.path).value());
    if (found == tasks_.end()) return;
    for (const std::uint32_t task : found->second)
      if (std::ranges::count(trader.offers, task, &Offer::task) == 0)
        trader.offers.push_back({task, out.path, out.port, back.port});
  }

  bool is_served(std::uint32_t index) {
    Trader& trader = traders_[index];
    if (trader.task != nobody) return true;
    const std::vector<Sighting>& outs = *trader.outs;
    const std::vector<Sighting>& backs = *trader.backs;
    const std::size_t offer_count = trader.offers.size();
    if (outs.size() == trader.out_count && backs.size() == trader.back_count) return false;
    for (std::size_t out = 0; out < outs.size(); ++out)
      for (std::size_t back = out < trader.out_count ? trader.back_count : 0; back < backs.size();
           ++back)
        if (outs[out].signature == backs[back].signature)
          add_offers(trader, outs[out], backs[back]);
    trader.out_count = outs.size();
    trader.back_count = backs.size();
    return trader.offers.size() > offer_count && find_task(index);
  }

  /// Searches for an augmenting path: a chain of probes that can each move on to another task.
  bool find_task(std::uint32_t first) {
    std::unordered_map<std::uint32_t, std::uint32_t> bidders;
    std::vector<std::uint32_t> queue{first};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const Offer& offer : traders_[queue[next]].offers) {
        if (!bidders.try_emplace(offer.task, queue[next]).second) continue;
        if (holders_[offer.task] != nobody) {
          queue.push_back(holders_[offer.task]);
          continue;
        }
        for (std::uint32_t task = offer.task; task != nobody;) {
          const std::uint32_t bidder = holders_[task] = bidders[task];
          std::swap(task, traders_[bidder].task);
        }
        return true;
      }
    }
    return false;
  }

  const ProbeSpace& space_;
  PortMap& ports_;
  const RowSpace& shorter_;
  std::vector<Trader> traders_;
  /// By what they tell.
  std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> tasks_;
  /// By task.
  std::vector<std::uint32_t> holders_;
};

}  // namespace

std::vector<bool> trade_paths(const ProbeSpace& space, PortMap& ports,
                              std::span<PlannedProbe> probes, std::uint64_t seed) {
  std::map<std::size_t, std::vector<std::size_t>> by_length;
  for (std::size_t at = 0; at < probes.size(); ++at)
    by_length[probes[at].path.size()].push_back(at);
  std::vector<bool> is_left_over(probes.size());
  RowSpace shorter(space.topology().link_count(), seed);
  std::vector<Row> rows;
  for (auto& [length, members] : by_length) {
    shorter.add_all(rows);
    rows.clear();
    Trade trade(space, ports, shorter);
    for (const std::size_t at : members) {
      rows.push_back(space.row(probes[at]));
      is_left_over[at] = trade.enter(probes[at]);
    }
    trade.run();
    for (const std::size_t at : members) is_left_over[at] = is_left_over[at] && !probes[at].sport;
  }
  return is_left_over;
}

}  // namespace fabricscope::planning
