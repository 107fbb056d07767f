#include "analysis/diagnosis/solver/explain.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <set>

#include "model/basics/sort_unique.h"

namespace fabricscope::diagnosing {
namespace {

/// Sites that one sweep fits in full, and a bound on the faults of one explanation.
constexpr std::size_t candidate_limit = 4096;
constexpr std::size_t cause_limit = 2048;
constexpr int sweep_limit = 3;
/// A node is tried against at most this many faults on links.
constexpr std::size_t split_limit = 64;

class Explainer {
 public:
  Explainer(const Sites& sites, const Evidence& evidence, const FaultModel& model,
            const Tuning::Search& search, const LinkHints& hints)
      : sites_(sites),
        evidence_(evidence),
        priors_(model.priors),
        search_(search),
        hints_(hints),
        likelihood_(evidence, model, sites.count()) {}

  Explanation run() {
    // Greed would take two of a node's links that were found one by one for the node.
    for (const std::vector<LinkId>* links : {&hints_.convicted, &hints_.known})
      for (const LinkId link : *links)
        if (const SiteId site = sites_.of_link(link);
            likelihood_.is_touched(site) && !assumed_links_.contains(link))
          adopt(score(site));
    for (int sweep = 0; sweep < sweep_limit && (add_faults() || sweep == 0); ++sweep)
      for (std::size_t at = faults_.size(); at-- > 0;) reconsider(at);
    Explanation explanation;
    for (const Scored& fault : faults_) explanation.causes.push_back(weigh(fault));
    list_suspects(explanation);
    return explanation;
  }

 private:
  struct Scored {
    Fit fit;
    /// The log odds if one fault is expected.
    double score = 0;
    bool is_convincing = false;
    /// Ties go to the lower site.
    bool operator<(const Scored& other) const {
      return score != other.score ? score < other.score : fit.site > other.fit.site;
    }
  };

  /// Among many bad links there are faint ones too, which together would pass for their node.
  bool has_many_bad_links(NodeId node) const {
    if (assumed_links_.size() < search_.bad_link_count) return false;
    const auto arcs = sites_.topology().arcs_from(node);
    const auto count = static_cast<std::size_t>(std::ranges::count_if(
        arcs, [&](ArcId arc) { return assumed_links_.contains(link_of(arc)); }));
    return count >= search_.bad_link_count &&
           static_cast<double>(count) >= search_.bad_link_share * static_cast<double>(arcs.size());
  }

  Scored score(SiteId site) {
    const Fit fit = likelihood_.fit(site);
    double log_prior = sites_.log_share(site);
    if (sites_.is_node(site)) {
      if (has_many_bad_links(sites_.node(site))) return {fit, -1e6};
      // Bad cables make more bad cables plausible, and no bad switch.
      log_prior += log_expected_after(node_count_ + std::min<std::size_t>(convincing_count_, 1)) -
                   log_expected();
    } else if (std::ranges::binary_search(hints_.known, sites_.link(site)) &&
               !assumed_links_.contains(sites_.link(site)) &&
               !std::ranges::binary_search(hints_.convicted, sites_.link(site))) {
      log_prior += std::log(sites_.topology().link_count());
    } else if (std::ranges::binary_search(hints_.cleared, sites_.link(site))) {
      log_prior += priors_.log_cleared_link;
    } else if (std::ranges::binary_search(hints_.convicted, sites_.link(site)) &&
               !assumed_links_.contains(sites_.link(site))) {
      log_prior += priors_.log_convicted_link + std::log(sites_.topology().link_count());
    }
    return {fit, fit.log_factor + log_prior};
  }

  /// Of the expected number of further faults. A fabric is presumed healthy, but each fault that it
  /// does have makes more of them plausible.
  double log_expected_after(std::size_t known_count) const {
    const auto known = static_cast<double>(known_count);
    return std::log(priors_.fault_count +
                    known * std::min(priors_.more_per_fault, priors_.more_per_square * known));
  }
  double log_expected() const { return log_expected_after(convincing_count_); }

  void assume(const Scored& fault) {
    const SiteId site = fault.fit.site;
    convincing_count_ += fault.is_convincing ? 1 : 0;
    node_count_ += fault.is_convincing && sites_.is_node(site) ? 1 : 0;
    if (!sites_.is_node(site)) assumed_links_.insert(sites_.link(site));
    likelihood_.assume(fault.fit);
  }

  void retract(const Scored& fault) {
    const SiteId site = fault.fit.site;
    convincing_count_ -= fault.is_convincing ? 1 : 0;
    node_count_ -= fault.is_convincing && sites_.is_node(site) ? 1 : 0;
    if (!sites_.is_node(site)) assumed_links_.erase(assumed_links_.find(sites_.link(site)));
    likelihood_.retract(fault.fit);
  }

  void adopt(Scored fault) {
    likelihood_.refine(fault.fit);
    fault.is_convincing = fault.score + log_expected() > 0;
    assume(fault);
    faults_.push_back(fault);
  }

  /// Lazy greedy: a site's score only falls as faults are added. Returns whether any was added.
  bool add_faults() {
    leftovers_.clear();
    for (const SiteId site : likelihood_.unexplained_sites(candidate_limit))
      leftovers_.push_back(score(site));
    std::priority_queue<Scored> queue(leftovers_.begin(), leftovers_.end());
    const std::size_t count_before = faults_.size();
    while (!queue.empty() && queue.top().score + log_expected() > search_.least_log_odds &&
           faults_.size() < cause_limit) {
      const double stale_score = queue.top().score;
      const Scored fresh = score(queue.top().fit.site);
      queue.pop();
      if (fresh.score < stale_score)
        queue.push(fresh);
      else
        adopt(fresh);
    }
    return faults_.size() > count_before;
  }

  /// Every site on the hits of a fault, which must not be assumed, best first.
  std::vector<Scored> rivals_of(const Fit& fit) {
    std::vector<SiteId> near = {fit.site};
    for (const std::uint32_t hit : likelihood_.hits_of(fit))
      for (const Crossing& crossing : evidence_.hits()[hit].crossings)
        near.push_back(crossing.site);
    sort_unique(near);
    std::vector<Scored> rivals;
    rivals.reserve(near.size());
    for (const SiteId site : near) rivals.push_back(score(site));
    std::sort(rivals.rbegin(), rivals.rend());
    return rivals;
  }

  /// Replaces a fault with its best rival now that the others are known, or drops it.
  void reconsider(std::size_t at) {
    const Scored old = faults_[at];
    retract(old);
    faults_.erase(faults_.begin() + static_cast<std::ptrdiff_t>(at));
    const std::vector<Scored> rivals = rivals_of(old.fit);
    if (rivals.front().score + log_expected() <= search_.least_log_odds) return;
    if (!adopt_split(rivals)) adopt(rivals.front());
  }

  /// Greed prefers one vague fault that touches two bad links to the two links themselves.
  bool adopt_split(const std::vector<Scored>& rivals) {
    const Scored& whole = rivals.front();
    if (!sites_.is_node(whole.fit.site) && whole.fit.level.patchy == 0) return false;
    const double target = whole.score + log_expected();
    const std::size_t count_before = faults_.size();
    std::priority_queue<Scored> queue;
    for (const Scored& rival : rivals)
      if (!sites_.is_node(rival.fit.site) && rival.fit.site != whole.fit.site) queue.push(rival);
    double total = 0;
    while (!queue.empty() && queue.top().score + log_expected() > 0 &&
           faults_.size() < count_before + split_limit) {
      const double stale_score = queue.top().score;
      const Scored fresh = score(queue.top().fit.site);
      queue.pop();
      if (fresh.score < stale_score) {
        queue.push(fresh);
        continue;
      }
      total += fresh.score + log_expected();
      adopt(fresh);
    }
    if (total > target) return true;
    for (; faults_.size() > count_before; faults_.pop_back()) retract(faults_.back());
    return false;
  }

  Suspect suspect(const Fit& fit, double probability) const {
    return {fit.site, probability, fit.level.steady, likelihood_.latest_hit(fit.site)};
  }

  /// The posterior of one fault over its rivals and nothing at all, given the other faults.
  Cause weigh(const Scored& fault) {
    retract(fault);
    const std::vector<Scored> rivals = rivals_of(fault.fit);
    double log_total = 0;
    for (const Scored& rival : rivals) log_total = log_sum(log_total, rival.score + log_expected());
    Cause cause{fault.fit, -std::expm1(-log_total), {}, likelihood_.hits_of(fault.fit)};
    for (const Scored& rival : rivals) {
      const double probability = std::exp(rival.score + log_expected() - log_total);
      if (probability > 1e-5 || cause.rivals.empty())
        cause.rivals.push_back(suspect(rival.fit, probability));
    }
    assume(fault);
    return cause;
  }

  void list_suspects(Explanation& explanation) const {
    std::vector<Suspect>& suspects = explanation.suspects;
    for (const Cause& cause : explanation.causes)
      if (cause.fit.last == evidence_.now())
        suspects.insert(suspects.end(), cause.rivals.begin(), cause.rivals.end());
    // A look costs little, so here the fabric is not presumed healthy.
    const double log_count = std::max(log_expected(), 0.0);
    for (const Scored& other : leftovers_)
      if (other.fit.last == evidence_.now() &&
          other.score + log_expected() <= search_.least_log_odds)
        suspects.push_back(suspect(other.fit, 1 / (1 + std::exp(-other.score - log_count))));
    std::ranges::stable_sort(suspects, [](const Suspect& a, const Suspect& b) {
      return a.site != b.site ? a.site < b.site : a.probability > b.probability;
    });
    const auto is_repeat = [](const Suspect& a, const Suspect& b) { return a.site == b.site; };
    suspects.erase(std::unique(suspects.begin(), suspects.end(), is_repeat), suspects.end());
  }

  const Sites& sites_;
  const Evidence& evidence_;
  const Tuning::Priors& priors_;
  const Tuning::Search& search_;
  const LinkHints& hints_;
  Likelihood likelihood_;
  std::vector<Scored> faults_;
  std::size_t convincing_count_ = 0;
  /// The nodes among those.
  std::size_t node_count_ = 0;
  std::multiset<LinkId> assumed_links_;
  /// The candidates of the latest sweep, as it found them.
  std::vector<Scored> leftovers_;
};

}  // namespace

Explanation explain(const Sites& sites, const Evidence& evidence, const FaultModel& model,
                    const Tuning::Search& search, const LinkHints& hints) {
  if (evidence.hits().empty()) return {};
  return Explainer(sites, evidence, model, search, hints).run();
}

}  // namespace fabricscope::diagnosing
