#include "tests/support/soak.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/diagnosis/wording.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "scenarios/discover/discover_fabric.h"

namespace fabricscope {
namespace {

using namespace std::chrono_literals;

const std::vector<std::string> soak_events{
    "lossy NIC cable", "lossy uplink", "slow uplink", "unplugged NIC", "uplink down",
    "moved NIC",       "moved uplink", "reboot",      "rehash",        "host added or removed"};
constexpr std::uint32_t patience_rounds = 10;
constexpr auto patience_of_soak = patience_rounds * 1s;

Scenario soak_scenario(std::uint64_t seed) { return {.monitor = {.forever = true, .seed = seed}}; }

std::set<Address> ends_of(const ChangingFabric::Cable& cable) {
  return {cable.lower_address, cable.upper_address};
}

std::set<Address> ends_of(const Link& link) { return {link.a_address, link.b_address}; }

}  // namespace

Soak::Soak(std::uint64_t seed, std::uint32_t host_count, const std::string& history_path)
    : random_(seed),
      fabric_(std::max(5U, host_count / 4), 4, host_count, seed),
      history_(history_path, History::Access::append, {.rounds = 10min, .summaries = 1h}) {
  watch_.emplace(survey_fabric(fabric_, {.seed = seed}, {}).fabric, fabric_, soak_scenario(seed),
                 &history_);
  fabric_.at(after(10, 20), [this] { schedule(); });
}

Instant Soak::after(double low_s, double high_s) {
  return fabric_.now() +
         std::chrono::nanoseconds(static_cast<std::int64_t>(1e9 * random_.uniform(low_s, high_s)));
}

void Soak::schedule() {
  play(soak_events[random_.below(soak_events.size())]);
  fabric_.at(after(2, 30), [this] { schedule(); });
}

auto Soak::idle_cable(std::vector<Cable>& cables) -> Cable* {
  Cable& cable = cables[random_.below(cables.size())];
  const bool is_unlisted =
      &cables == &fabric_.nic_cables && cable.lower / 2 + 1 == fabric_.hosts.size();
  return busy_.contains(&cable) || is_unlisted ? nullptr : &cable;
}

/// A cable rests for a while afterwards, since a second outage would rightly be a flap.
void Soak::break_cable(Cable& cable, FindingKind kind, Instant end, bool is_due,
                       const std::function<void()>& then) {
  troubles_.push_back({ends_of(cable), kind, round_, end, is_due});
  const bool is_out =
      kind == FindingKind::down &&
      std::ranges::any_of(fabric_.uplinks, [&](const Cable& uplink) { return &uplink == &cable; });
  busy_.insert(&cable);
  is_uplink_out_ |= is_out;
  if (kind == FindingKind::loss) cable.loss_rate = random_.log_uniform(0.02, 0.3);
  if (kind == FindingKind::slow_link) cable.delay = from_ns(random_.log_uniform(1e4, 1e5));
  if (kind == FindingKind::down) {
    cable.is_up = false;
    ++cable.down_count;
    fabric_.at(after(0, 0.9), [&cable] { cable.is_routed = false; });
  }
  fabric_.at(end, [this, &cable, is_out, then] {
    cable.is_up = cable.is_routed = true;
    cable.loss_rate = 0;
    cable.delay = {};
    is_uplink_out_ &= !is_out;
    if (then) then();
    fabric_.at(after(40, 40), [this, &cable] { busy_.erase(&cable); });
  });
}

void Soak::reboot_host() {
  const std::size_t host = random_.below(fabric_.hosts.size() - 1);
  const std::span<Cable> cables = std::span(fabric_.nic_cables).subspan(2 * host, 2);
  if (busy_.contains(cables.data()) || busy_.contains(&cables[1])) return;
  const Instant end = after(3, 20);
  fabric_.hosts[host].has_agent = false;
  for (Cable& cable : cables)
    break_cable(cable, FindingKind::down, end, false, [this, host, &cable] {
      cable.down_count = 0;
      fabric_.hosts[host].has_agent = true;
    });
  ++tally_.event_counts["reboot"];
}

void Soak::play(const std::string& event) {
  if (event == "reboot") return reboot_host();
  const bool is_uplink = event.find("uplink") != std::string::npos;
  Cable* const cable = idle_cable(is_uplink ? fabric_.uplinks : fabric_.nic_cables);
  if (cable == nullptr || (is_uplink_out_ && (event == "uplink down" || event == "moved uplink")))
    return;
  const auto move_to = [this, cable, is_uplink](std::uint32_t upper) {
    cable->upper_address = fabric_.free_port(upper + (is_uplink ? fabric_.leaf_count : 0));
    cable->upper = upper;
    last_rewiring_ = fabric_.now();
  };
  const auto mates = [&](std::uint32_t upper) {
    return std::ranges::count(is_uplink ? fabric_.uplinks : fabric_.nic_cables, upper,
                              &Cable::upper);
  };
  if (event == "rehash") {
    fabric_.hash_seed = random_.next();
  } else if (event == "host added or removed") {
    fabric_.hosts.back().is_listed = !fabric_.hosts.back().is_listed;
    last_rewiring_ = fabric_.now();
  } else if (event.starts_with("moved")) {
    // Each leaf keeps a listed NIC besides, and each spine three leaves.
    if (mates(cable->upper) < 4) return;
    auto upper = static_cast<std::uint32_t>(
        (cable->upper + 1 + random_.below(fabric_.leaf_count - 1)) % fabric_.leaf_count);
    if (is_uplink)
      for (upper = 0; std::ranges::any_of(fabric_.uplinks, [&](const Cable& other) {
             return other.lower == cable->lower && other.upper == upper;
           });)
        ++upper;
    last_rewiring_ = after(1, 15);
    break_cable(*cable, FindingKind::down, last_rewiring_, false, [=] { move_to(upper); });
  } else {
    break_cable(*cable,
                event.starts_with("lossy")  ? FindingKind::loss
                : event.starts_with("slow") ? FindingKind::slow_link
                                            : FindingKind::down,
                after(13, 40), true);
  }
  log_debug(fmt::format("round {}: {} at {} and {}", round_, event, cable->lower_address,
                        cable->upper_address));
  ++tally_.event_counts[event];
}

void Soak::blame(const std::string& text) {
  tally_.mistakes.push_back(fmt::format("round {}: {}", round_, text));
}

/// A cable that was down for less than a round may well read as loss.
void Soak::judge(const Finding& finding) {
  if (finding.kind == FindingKind::agent_down) return;
  const Topology& topology = *watch_->fabric().topology;
  const auto is_named = [&](const Trouble& trouble) {
    const bool is_its_kind = finding.kind == trouble.kind || (finding.kind == FindingKind::loss &&
                                                              trouble.kind == FindingKind::down);
    return is_its_kind && trouble.end + patience_of_soak >= finding.last_time &&
           std::ranges::any_of(finding.links, [&](const std::string& name) {
             return ends_of(topology.link(topology.link_named(name))) == trouble.ends;
           });
  };
  if (std::ranges::none_of(troubles_, is_named))
    blame(fmt::format("wrongly {} ({}; {})", headline(finding), finding.confidence,
                      finding.evidence.at(0)));
}

void Soak::judge_faults() {
  const Topology& topology = *watch_->fabric().topology;
  for (Trouble& trouble : troubles_) {
    if (round_ < trouble.first_round + patience_rounds || !std::exchange(trouble.is_due, false) ||
        trouble.end < fabric_.now())
      continue;
    const auto is_it = [&](const std::string& name) {
      return ends_of(topology.link(topology.link_named(name))) == trouble.ends;
    };
    const bool is_named = std::ranges::any_of(watch_->incidents(), [&](const Finding& finding) {
      return std::ranges::any_of(finding.links, is_it);
    });
    ++tally_.fault_count;
    tally_.named_count += is_named ? 1 : 0;
    if (!is_named && std::ranges::none_of(watch_->diagnosis().unwatched, is_it))
      blame(fmt::format("missed {} at {} and {}", name_of(trouble.kind), *trouble.ends.begin(),
                        *trouble.ends.rbegin()));
  }
  while (!troubles_.empty() && troubles_.front().end + 5min < fabric_.now()) troubles_.pop_front();
}

void Soak::judge_wiring() {
  if (fabric_.now() < last_rewiring_ + patience_of_soak || !busy_.empty()) return;
  std::set<std::set<Address>> cabled;
  std::set<std::set<Address>> known;
  for (const Cable& cable : fabric_.uplinks) cabled.insert(ends_of(cable));
  for (const Cable& cable : fabric_.nic_cables)
    if (fabric_.hosts[cable.lower / 2].is_listed) cabled.insert(ends_of(cable));
  for (const Link& link : watch_->fabric().topology->data().links) known.insert(ends_of(link));
  if (known != cabled) blame("the known wiring is not the true one");
  if (!watch_->diagnosis().unwatched.empty() || !watch_->incidents().empty())
    blame("a quiet fabric is not all watched and healthy");
}

void Soak::run(std::uint32_t round_count) {
  for (const std::uint32_t end = round_ + round_count; round_ < end; ++round_) {
    if (round_ > 0 && random_.chance(0.002)) {
      const Fabric fabric = watch_->fabric();
      watch_.emplace(fabric, fabric_, soak_scenario(random_.next()), &history_);
      log_debug(fmt::format("round {}: monitor restarted", round_));
      ++tally_.event_counts["monitor restarted"];
    }
    const WatchedRound round = watch_->run_round();
    watch_->store(round);
    for (const WiringChange& change : round.changes)
      log_debug(fmt::format("round {}: {}", round_, change.summary));
    tally_.finding_count += round.report.opened.size();
    for (const auto* findings : {&round.report.opened, &round.report.revised})
      for (const Finding& finding : *findings) {
        log_debug(fmt::format("round {}: {}", round_,
                              headline(finding) + " / " + join(finding.evidence, " / ")));
        judge(finding);
      }
    judge_faults();
    judge_wiring();
  }
}

}  // namespace fabricscope
