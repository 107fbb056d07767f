#include "analysis/discovery/trace_checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::discovery {
namespace {

constexpr std::uint32_t arrival_packet_count = 3;
constexpr std::chrono::milliseconds arrival_timeout(200);
/// A switch that sprays over two next hops agrees with itself this often at most once in 256 times.
constexpr std::uint32_t agreeing_repeat_count = 8;

/// The first position at which both have an answer, and not the same.
std::optional<std::size_t> first_difference(const Trace& one, const Trace& other) {
  for (std::size_t at = 0; at < std::min(one.hops.size(), other.hops.size()); ++at)
    if (one.hops[at] && other.hops[at] && one.hops[at] != other.hops[at]) return at;
  return std::nullopt;
}

void cut_to(std::size_t hop_count, CheckedTrace& checked) {
  auto& hops = checked.trace.hops;
  const std::size_t before = hops.size();
  hops.resize(std::min(hop_count, before));
  while (!hops.empty() && !hops.back()) hops.pop_back();
  checked.is_cut = checked.is_cut || hops.size() < before;
}

std::string endpoints_text(const std::set<std::uint32_t>& chosen,
                           std::span<const EndpointInfo> endpoints) {
  std::vector<std::string> names;
  names.reserve(chosen.size());
  for (const std::uint32_t index : chosen) names.push_back(endpoints[index].name);
  return fmt::format("{} ({})", count_of(names.size(), "endpoint"), some_of(names));
}

}  // namespace

std::vector<CheckedTrace> TraceChecker::observe(std::span<const TraceRequest> requests) {
  std::vector<Probe> probes;
  for (const auto& [src, dst, sport] : requests)
    probes.push_back({.src = src,
                      .dst = dst,
                      .sport = sport,
                      .packet_count = arrival_packet_count,
                      .one_way = true});
  const std::vector<ProbeResult> results = backend_.run(probes, {.timeout = arrival_timeout});
  FABRICSCOPE_CHECK(results.size() == probes.size());

  std::vector<CheckedTrace> checked;
  std::vector<TraceRequest> arriving;
  std::vector<std::size_t> hop_counts;
  for (std::size_t at = 0; at < requests.size(); ++at) {
    if (results[at].status != ProbeStatus::ok || results[at].received == 0) continue;
    checked.push_back({at});
    arriving.push_back(requests[at]);
    hop_counts.push_back(results[at].hop_count.value_or(0));
  }
  std::vector<Trace> traces = tracer_.trace(arriving, hop_counts);
  for (std::size_t at = 0; at < checked.size(); ++at) {
    CheckedTrace& one = checked[at];
    one.trace = std::move(traces[at]);
    const std::size_t shown_count = one.trace.hops.size();
    const bool is_longer = results[one.request].hop_count && shown_count > hop_counts[at];
    cut_to(is_longer ? 0 : shown_count, one);
    if (shown_count < 2) continue;
    Source& source = sources_[arriving[at].src.endpoint];
    ++source.far_count;
    source.misled_count += one.is_cut ? 1 : 0;
  }
  if (backend_.capabilities().traces_may_mislead) {
    repeat(requests, checked);
    cut_sprayed(requests, checked);
  }
  std::erase_if(checked,
                [](const CheckedTrace& one) { return one.trace.status != ProbeStatus::ok; });
  return checked;
}

std::size_t TraceChecker::steady_count(const Trace& trace) const {
  const auto sprayer = std::ranges::find_if(trace.hops, [&](const std::optional<Address>& hop) {
    return hop && sprayers_.contains(*hop);
  });
  return std::min<std::size_t>(sprayer - trace.hops.begin() + 1, trace.hops.size());
}

/// Enough flows to try each address that has a hop after it, and is not known to be steady.
std::vector<std::size_t> TraceChecker::choose_repeats(std::span<const CheckedTrace> traces) const {
  std::vector<std::size_t> chosen;
  std::map<Address, std::uint32_t> counts = agreed_counts_;
  for (std::size_t at = 0; at < traces.size(); ++at) {
    const auto& hops = traces[at].trace.hops;
    if (hops.empty() || steady_count(traces[at].trace) < hops.size()) continue;
    const auto passed = std::span(hops).first(hops.size() - 1);
    if (std::ranges::none_of(passed, [&](const std::optional<Address>& hop) {
          return hop && counts[*hop] < agreeing_repeat_count;
        }))
      continue;
    chosen.push_back(at);
    for (const std::optional<Address>& hop : passed)
      if (hop) ++counts[*hop];
  }
  return chosen;
}

void TraceChecker::repeat(std::span<const TraceRequest> requests, std::span<CheckedTrace> traces) {
  for (std::uint32_t pass = 0; pass < agreeing_repeat_count; ++pass) {
    const std::vector<std::size_t> chosen = choose_repeats(traces);
    if (chosen.empty()) return;
    std::vector<TraceRequest> again;
    again.reserve(chosen.size());
    for (const std::size_t at : chosen) again.push_back(requests[traces[at].request]);
    const std::vector<Trace> repeats = tracer_.trace(again);
    std::vector<std::size_t> agreeing;
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      CheckedTrace& checked = traces[chosen[index]];
      if (!first_difference(checked.trace, repeats[index]))
        agreeing.push_back(chosen[index]);
      else if (steady_count(checked.trace) == checked.trace.hops.size())
        find_sprayer(again[index], checked);
    }
    for (const std::size_t at : agreeing)
      for (const auto& hops = traces[at].trace.hops;
           const std::optional<Address>& hop : std::span(hops).first(hops.size() - 1))
        if (hop) ++agreed_counts_[*hop];
  }
}

/// Further repeats that agree with each other show that the route has only changed.
void TraceChecker::find_sprayer(const TraceRequest& request, CheckedTrace& checked) {
  const std::vector<Trace> repeats = tracer_.trace(std::vector(2 * agreeing_repeat_count, request));
  std::size_t position = SIZE_MAX;
  for (const Trace& other : repeats)
    position = std::min(position, first_difference(repeats.front(), other).value_or(SIZE_MAX));
  if (position == SIZE_MAX) return cut_to(0, checked);
  sources_[request.src.endpoint].is_sprayed = true;
  is_spraying_deep_ = is_spraying_deep_ || position > 1;
  const std::optional<Address> before =
      position == 0 ? std::nullopt : repeats.front().hops[position - 1];
  if (before)
    sprayers_.insert(*before);
  else
    cut_to(position, checked);
}

/// Beyond a switch that sprays, the hops of a trace come from different paths, and make the
/// switches of a tier look like one. Other endpoints' traces show them apart, if there are enough
/// of those.
void TraceChecker::cut_sprayed(std::span<const TraceRequest> requests,
                               std::span<CheckedTrace> traces) {
  if (sprayers_.empty()) return;
  for (const CheckedTrace& checked : traces)
    if (steady_count(checked.trace) < checked.trace.hops.size())
      sources_[requests[checked.request].src.endpoint].is_sprayed = true;
  if (!cuts_sprays_) cuts_sprays_ = 2 * sprayed_sources().size() <= sources_.size();
  if (*cuts_sprays_)
    for (CheckedTrace& checked : traces) cut_to(steady_count(checked.trace), checked);
}

std::set<std::uint32_t> TraceChecker::sprayed_sources() const {
  std::set<std::uint32_t> chosen;
  for (const auto& [endpoint, source] : sources_)
    if (source.is_sprayed || is_spraying_deep_) chosen.insert(endpoint);
  return chosen;
}

std::set<std::uint32_t> TraceChecker::misled_sources() const {
  std::set<std::uint32_t> chosen;
  for (const auto& [endpoint, source] : sources_)
    if (source.misled_count > 1 && 2 * source.misled_count > source.far_count)
      chosen.insert(endpoint);
  return chosen;
}

std::string TraceChecker::spraying_text(std::span<const EndpointInfo> endpoints) const {
  const std::set<std::uint32_t> sprayed = sprayed_sources();
  if (sprayed.empty()) return {};
  const std::vector<Address> addresses(sprayers_.begin(), sprayers_.end());
  return fmt::format(
      "repeated traces from {} take different paths{}: packets are sprayed, so the links that "
      "share "
      "a spray are named as a group{}",
      endpoints_text(sprayed, endpoints), addresses.empty() ? "" : " after " + some_of(addresses),
      cuts_sprays_.value_or(true) ? "" : ", and the switches behind it may show as one");
}

std::string TraceChecker::hop_count_text(std::span<const EndpointInfo> endpoints) const {
  const std::set<std::uint32_t> misled = misled_sources();
  if (misled.empty()) return {};
  return fmt::format(
      "traces from {} do not show all the switches that their probes cross, so links may be "
      "missing: a strict rp_filter drops the answers (set net.ipv4.conf.all.rp_filter=2), or the "
      "switches send none",
      endpoints_text(misled, endpoints));
}

}  // namespace fabricscope::discovery
