#include "sim/traffic/run/flow_list_runner.h"

#include <algorithm>

namespace fabricscope::traffic {

FlowListRunner::FlowListRunner(Stage& stage, const FlowList& list, std::int64_t& active_count,
                               std::function<void()> on_end)
    : stage_(stage),
      engine_(stage.world.engine()),
      ledger_(stage.ledger),
      list_(list),
      active_count_(active_count),
      on_end_(std::move(on_end)),
      origin_(engine_.now()),
      triggers_(list.triggers.size()),
      starts_(list.entries.size()) {
  for (const FlowList::Entry& entry : list.entries) {
    const bool is_timed = entry.waits_for == FlowList::no_trigger;
    (is_timed ? timed_ : triggers_[entry.waits_for].waiting).push_back(entry.flow.tag);
    if (ledger_.keeps_records) ledger_.records.push_back({entry.flow});
  }
  std::ranges::stable_sort(timed_, {}, [&](std::uint32_t i) { return list.entries[i].start; });
  if (timed_.empty()) return;
  ++stage_.running_list_count;
  set_timer(origin_, [this] { start_due_flows(); });
}

Duration FlowListRunner::bound() const {
  if (timed_.empty()) return {};
  const Duration busiest = stage_.world.least_time(ledger_.load.wire_bytes);
  return std::max(lone_bound_, list_.entries[timed_.front()].start + busiest);
}

void FlowListRunner::set_timer(Duration time, Engine::Callback callback) {
  ++timer_count_;
  ++active_count_;
  engine_.at(time, [this, callback = std::move(callback)] {
    --timer_count_;
    --active_count_;
    callback();
    end_if_finished();
  });
}

void FlowListRunner::end_if_finished() {
  if (!is_finished()) return;
  --stage_.running_list_count;
  on_end_();
}

void FlowListRunner::start_due_flows() {
  const auto next_start = [&] { return origin_ + list_.entries[timed_[started_count_]].start; };
  const std::size_t first = started_count_;
  while (started_count_ < timed_.size() && next_start() <= engine_.now()) ++started_count_;
  start(std::span(timed_).subspan(first, started_count_ - first));
  if (started_count_ < timed_.size()) set_timer(next_start(), [this] { start_due_flows(); });
}

void FlowListRunner::start(std::span<const std::uint32_t> indices) {
  std::vector<Flow> flows;
  for (const std::uint32_t index : indices) {
    flows.push_back(list_.entries[index].flow);
    starts_[index] = engine_.now();
    if (ledger_.keeps_records) ledger_.records[index].start = engine_.now();
  }
  ledger_.simulated_count += flows.size();
  active_count_ += std::ssize(flows);
  stage_.world.send(flows, *this);
}

void FlowListRunner::fire(std::uint32_t trigger) {
  auto& [waiting, firing_count] = triggers_[trigger];
  const std::optional<std::uint32_t> needed = list_.triggers[trigger].firing_count;
  ++firing_count;
  if (needed == firing_count) start(waiting);
  if (!needed && firing_count <= waiting.size()) start({&waiting[firing_count - 1], 1});
}

void FlowListRunner::carried(std::span<const Share> shares, double bytes) {
  ledger_.load.wire_bytes.add(shares, bytes);
}

void FlowListRunner::sent(const Flow& flow, Duration arrival, Duration alone) {
  const FlowList::Entry& entry = list_.entries[flow.tag];
  ++sent_count_;
  --active_count_;
  ++ledger_.finished_count;
  ledger_.durations.add(arrival - starts_[flow.tag], 1);
  last_arrival_ = std::max(last_arrival_, arrival);
  const bool is_timed = entry.waits_for == FlowList::no_trigger;
  lone_bound_ = std::max(lone_bound_, (is_timed ? entry.start : Duration()) + alone);
  if (ledger_.keeps_records) {
    ledger_.records[flow.tag].finish = arrival;
    ledger_.records[flow.tag].path = stage_.world.network().only_path(flow);
  }
  for (const std::uint32_t trigger : entry.fires)
    set_timer(arrival, [this, trigger] { fire(trigger); });
  end_if_finished();
}

}  // namespace fabricscope::traffic
