#include "analysis/discovery/survey.h"

#include <algorithm>

namespace fabricscope::discovery {
namespace {

/// Bounds the memory that traces take as text.
constexpr std::size_t max_observed_count = 1 << 16;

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

void Survey::observe(std::span<const FlowChoice> choices, TraceChecker& checker) {
  while (!choices.empty() && !checker.tracer().is_exhausted()) {
    const auto part = choices.first(std::min(choices.size(), max_observed_count));
    choices = choices.subspan(part.size());
    std::vector<TraceRequest> requests;
    for (const FlowChoice& choice : part)
      requests.push_back({reference(choice.src), reference(choice.dst), choice.sport});
    for (const CheckedTrace& checked : checker.observe(requests))
      record(part[checked.request], checked);
  }
}

Alias Survey::intern(const Address& address) {
  const auto [entry, is_new] = aliases_.try_emplace(address, alias_count());
  if (is_new) addresses_.push_back(address);
  return entry->second;
}

void Survey::record(const FlowChoice& choice, const CheckedTrace& checked) {
  partners_[choice.src] = choice.dst;
  partners_[choice.dst] = choice.src;
  TracedFlow flow{choice.src, choice.dst, hops_.size(), 0, checked.is_cut};
  for (const auto& hop : checked.trace.hops) {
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
