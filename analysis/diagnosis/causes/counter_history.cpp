#include "analysis/diagnosis/causes/counter_history.h"

#include <algorithm>

#include "analysis/diagnosis/solver/likelihood.h"
#include "model/graph/ports.h"
#include "model/io/counter_file.h"

namespace fabricscope::diagnosing {
namespace {

std::uint64_t queue_signs_in(const Counters& counted) {
  return counted.ecn_marked + counted.cnp_sent + counted.cnp_received + counted.pause_sent +
         counted.pause_received;
}

}  // namespace

void CounterHistory::add_round(std::span<const CounterRecord> records) {
  std::uint64_t& total = queue_sign_totals_.emplace_back();
  for (const CounterRecord& record : records) total += queue_signs_in(record.counters);
  rounds_.emplace_back(records.begin(), records.end());
  std::ranges::stable_sort(rounds_.back(), {}, &CounterRecord::endpoint);
  if (rounds_.size() <= max_window_rounds) return;
  rounds_.pop_front();
  queue_sign_totals_.pop_front();
  ++oldest_;
}

bool CounterHistory::saw_queues(NodeId node, Tick first, Tick last) const {
  return queue_signs_in(sum(node, std::nullopt, first, last)) > 0;
}

bool CounterHistory::saw_any_queue() const {
  return std::ranges::any_of(queue_sign_totals_, [](std::uint64_t total) { return total > 0; });
}

/// The oldest round that is kept stands for earlier ones.
std::uint64_t CounterHistory::queue_sign_count(std::optional<NodeId> node, Tick tick) const {
  tick = std::max(tick, oldest_);
  return node ? queue_signs_in(sum(*node, std::nullopt, tick, tick))
              : queue_sign_totals_.at(tick - oldest_);
}

bool CounterHistory::were_paused(std::span<const NodeId> nodes, Tick first, Tick last) const {
  return std::ranges::any_of(
      nodes, [&](NodeId node) { return sum(node, std::nullopt, first, last).pause_received > 0; });
}

bool CounterHistory::has_traffic(Tick tick) const {
  constexpr std::ptrdiff_t ends_of_a_link = 2;
  return std::ranges::count_if(rounds_.at(tick - oldest_), [](const CounterRecord& record) {
           return record.counters.crc_errors > 1;
         }) > ends_of_a_link;
}

Counters CounterHistory::sum(NodeId node, std::optional<LinkId> link, Tick first, Tick last) const {
  Counters sum;
  for (Tick tick = std::max(first, oldest_); tick <= last && tick - oldest_ < rounds_.size();
       ++tick) {
    const std::vector<CounterRecord>& records = rounds_[tick - oldest_];
    for (auto record = std::ranges::lower_bound(records, node, {}, &CounterRecord::endpoint);
         record != records.end() && record->endpoint == node; ++record) {
      if (link && !is_counted_port(topology_, topology_.arc_from(node, *link), record->port))
        continue;
      for (const CounterColumn& column : counter_columns)
        sum.*column.member += record->counters.*column.member;
    }
  }
  return sum;
}

}  // namespace fabricscope::diagnosing
