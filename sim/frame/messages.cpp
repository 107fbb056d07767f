#include "sim/frame/messages.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/basics/error.h"

namespace fabricscope::frames {
namespace {

/// About 3 GB where flows are hashed.
constexpr std::size_t most_live_count = 1 << 22;
constexpr std::size_t most_unbooked_count = 1 << 18;

}  // namespace

Messages::Messages(const FabricState& state, Ways& ways, const Network& network)
    : state_(state),
      ways_(ways),
      network_(network),
      timing_(state.topology().physics(), ways.finder()) {}

std::vector<Order> Messages::add(std::span<const Flow> flows, FlowWatcher& watcher) {
  if (network_.active().size() + flows.size() > most_live_count)
    throw InputError(fmt::format(
        "{} flows at once are too many to play as frames, and {} is the limit; use fewer ranks, or "
        "the flow model",
        network_.active().size() + flows.size(), most_live_count));
  std::vector<Order> orders;
  orders.reserve(flows.size());
  for (const Flow& flow : flows) {
    FABRICSCOPE_CHECK(flow.src != flow.dst);
    if (free_ids_.empty()) {
      free_ids_.push_back(static_cast<std::uint32_t>(messages_.size()));
      messages_.emplace_back();
    }
    orders.push_back(
        {ways_.id_of(flow.src, flow.dst, flow.sport), free_ids_.back(), flow.size_bytes});
    messages_[free_ids_.back()] = {
        flow, &watcher, {}, wire_bytes_of(flow, state_.topology().physics())};
    free_ids_.pop_back();
    ++accounts_[&watcher].live_count;
  }
  // Routes are found fastest by destination.
  std::vector<const Order*> sorted;
  sorted.reserve(orders.size());
  for (const Order& order : orders) sorted.push_back(&order);
  std::ranges::stable_sort(sorted, {},
                           [&](const Order* order) { return messages_[order->message].flow.dst; });
  for (const Order* order : sorted) {
    Message& message = messages_[order->message];
    ways_.way(order->way);
    if (!ways_.finder().find(message.flow.src, message.flow.dst, message.flow.sport, route_))
      continue;
    // Frames that dodge may beat their weights, but not the time of one frame.
    const bool may_dodge = state_.dodges_queues() && !route_.ways.is_single_path;
    const sharing::LoneTime lone = timing_.of(route_, may_dodge ? 0 : message.flow.size_bytes);
    // A static route may lead over a dead link.
    if (std::isfinite(lone.drain_ns + lone.tail_ns))
      message.alone = from_ns(lone.drain_ns + lone.tail_ns);
  }
  return orders;
}

void Messages::hear(const News& news, Duration now) {
  const Message message = messages_[news.message];
  FlowWatcher& watcher = *message.watcher;
  Account& account = accounts_.at(&watcher);
  if (news.arc != none && news.lost_time > 0) {
    Duration lost(news.lost_time);
    if (news.what != News::What::delivered)
      lost = std::min(lost, now - std::exchange(account.charged_until[news.arc], now));
    watcher.held(news.arc, to_ns(lost));
  }
  if (news.what == News::What::timed_out) return;
  if (news.what == News::What::delivered) {
    account.cargo.emplace_back(message.flow, message.unbooked_bytes);
    close(news.message);
    return watcher.sent(message.flow, now, message.alone);
  }
  failed_.push_back(
      {message.flow, news.cause, news.arc == none ? std::nullopt : std::optional(news.arc)});
  close(news.message);
  watcher.stalled(true);
}

/// A watcher may go once it has heard of its last flow.
void Messages::close(std::uint32_t id) {
  FlowWatcher* const watcher = std::exchange(messages_[id].watcher, nullptr);
  free_ids_.push_back(id);
  Account& account = accounts_.at(watcher);
  if (--account.live_count == 0 || account.cargo.size() > most_unbooked_count)
    book(*watcher, account);
  if (account.live_count == 0) accounts_.erase(watcher);
}

void Messages::settle() {
  const Physics& physics = state_.topology().physics();
  const auto full_bytes = static_cast<double>(physics.wire_bytes(physics.mtu_bytes));
  std::vector<FlowWatcher*> watchers;
  for (const ConnectionId id : network_.active()) {
    const Connection& connection = network_.connection(id);
    if (connection.is_endless()) continue;
    Message& message = messages_[connection.message];
    const double left_bytes =
        static_cast<double>(connection.end - connection.expected - 1) * full_bytes +
        connection.last_wire_bytes;
    watchers.push_back(message.watcher);
    if (left_bytes >= message.unbooked_bytes) continue;
    accounts_.at(message.watcher)
        .cargo.emplace_back(message.flow, message.unbooked_bytes - left_bytes);
    message.unbooked_bytes = left_bytes;
  }
  for (FlowWatcher* watcher : watchers) book(*watcher, accounts_.at(watcher));
}

void Messages::book(FlowWatcher& watcher, Account& account) {
  if (account.cargo.empty()) return;
  sharing::RouteFinder& finder = ways_.finder();
  std::ranges::stable_sort(account.cargo, {}, [](const auto& item) { return item.first.dst; });
  for (const auto& [flow, bytes] : std::exchange(account.cargo, {}))
    if (finder.find(flow.src, flow.dst, flow.sport, route_)) finder.spread(route_, bytes);
  ResourceTally load;
  finder.collect(load);
  for (const ResourceId id : load.used()) {
    const Share whole{id, 1};
    watcher.carried({&whole, 1}, load[id]);
    if (id >= state_.topology().arc_count()) continue;
    const ArcCondition& condition = state_.faults().arc(id);
    const double kept =
        condition.rate_fraction * (1 - condition.pause_fraction) / (1 + condition.cross_flow_count);
    if (kept < 1) watcher.held(id, load[id] / state_.resources().capacity(id) * (1 / kept - 1));
  }
}

}  // namespace fabricscope::frames
