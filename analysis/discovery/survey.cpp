#include "analysis/discovery/survey.h"

#include <algorithm>

#include "model/basics/error.h"

namespace fabricscope::discovery {
namespace {

constexpr std::uint32_t arrival_packet_count = 3;
constexpr std::chrono::milliseconds arrival_timeout(200);
/// Bounds the memory that traces take as text.
constexpr std::size_t max_observed_count = 1 << 16;

bool may_arrive(const ProbeResult& result) {
  if (result.status == ProbeStatus::unsupported) return true;
  return result.status == ProbeStatus::ok && result.received > 0;
}

}  // namespace

Survey::Survey(PlaneId plane, std::vector<SurveyedInterface> interfaces, bool destination_answers)
    : plane_(plane),
      interfaces_(std::move(interfaces)),
      destination_answers_(destination_answers),
      addresses_(interfaces_.size()),
      owners_(interfaces_.size(), none),
      partners_(interfaces_.size(), none) {
  for (Alias alias = 0; alias < interface_count(); ++alias) {
    const Address& address = interfaces_[alias].interface.address;
    if (address.empty() || aliases_.contains(address)) continue;
    intern(address);
    owners_.push_back(alias);
  }
}

void Survey::observe(std::span<const FlowChoice> choices, ProbeBackend& backend,
                     PacedTracer& tracer) {
  while (!choices.empty() && !tracer.is_exhausted()) {
    const auto part = choices.first(std::min(choices.size(), max_observed_count));
    choices = choices.subspan(part.size());
    std::vector<Probe> probes;
    for (const FlowChoice& choice : part)
      probes.push_back({.src = reference(choice.src),
                        .dst = reference(choice.dst),
                        .sport = choice.sport,
                        .packet_count = arrival_packet_count,
                        .one_way = true});
    const std::vector<ProbeResult> results = backend.run(probes, {.timeout = arrival_timeout});
    FABRICSCOPE_CHECK(results.size() == probes.size());

    std::vector<FlowChoice> arriving;
    std::vector<TraceRequest> requests;
    for (std::size_t i = 0; i < part.size(); ++i) {
      if (!may_arrive(results[i])) continue;
      arriving.push_back(part[i]);
      requests.push_back({probes[i].src, probes[i].dst, probes[i].sport});
    }
    const std::vector<Trace> traces = tracer.trace(requests);
    for (std::size_t i = 0; i < traces.size(); ++i) record(arriving[i], traces[i]);
  }
}

Alias Survey::intern(const Address& address) {
  const auto [entry, is_new] = aliases_.try_emplace(address, alias_count());
  if (is_new) addresses_.push_back(address);
  return entry->second;
}

void Survey::record(const FlowChoice& choice, const Trace& trace) {
  if (trace.status != ProbeStatus::ok) return;
  partners_[choice.src] = choice.dst;
  partners_[choice.dst] = choice.src;
  TracedFlow flow{choice.src, choice.dst, hops_.size()};
  for (const auto& hop : trace.hops) {
    const Alias alias = hop ? intern(*hop) : none;
    if (hop && std::ranges::count(hops(flow), alias) > 0) {
      ++loop_count_;
      hops_.resize(flow.first_hop);
      return;
    }
    // A destination that answers although it need not is no hop before itself.
    if (hop && !destination_answers_ && owner(alias) == choice.dst) break;
    hops_.push_back(alias);
    ++flow.hop_count;
  }
  while (flow.hop_count > 0 && hops_.back() == none) {
    hops_.pop_back();
    --flow.hop_count;
  }
  if (flow.hop_count > 0) flows_.push_back(flow);
}

}  // namespace fabricscope::discovery
