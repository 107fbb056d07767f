#include "hw/agent/packet_loop.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "model/basics/error.h"

namespace fabricscope::hw {
namespace {

/// During a batch the thread wakes at least this often, so that it notices having been held up.
constexpr auto heartbeat = std::chrono::milliseconds(50);
constexpr std::size_t max_open_batches = 256;

void add_to_poller(const Descriptor& poller, int descriptor) {
  epoll_event event{.events = EPOLLIN, .data = {.fd = descriptor}};
  if (epoll_ctl(poller.get(), EPOLL_CTL_ADD, descriptor, &event) != 0 && errno != EEXIST)
    throw_errno("epoll_ctl");
}

}  // namespace

class PacketLoop::Listener : public TransportEvents {
 public:
  Listener(PacketLoop& loop, Transport& nic) : loop_(loop), nic_(nic) {}

  void arrived(const Arrival& arrival) override {
    rpc::AgentTotals& totals = loop_.totals_;
    const auto datagram = decode_datagram(arrival.payload);
    if (!datagram) return totals.set_malformed_count(totals.malformed_count() + 1);
    if (datagram->kind == DatagramKind::trace) return;
    const bool is_expected = datagram->kind == DatagramKind::request
                                 ? take_request(*datagram, arrival)
                                 : take_reply(*datagram, arrival);
    if (!is_expected) totals.set_unexpected_count(totals.unexpected_count() + 1);
  }

  void departed(const SendTag& tag, std::uint64_t nic_ticks) override {
    if (tag.is_reply) {
      if (const auto found = loop_.responders_.find(tag.token); found != loop_.responders_.end())
        found->second.departed(tag, nic_ticks);
    } else if (const auto found = loop_.volleys_.find(tag.token); found != loop_.volleys_.end()) {
      found->second->departed(tag, nic_ticks);
    }
  }

  void overflowed() override { loop_.note({.overflowed = true}); }

 private:
  bool take_request(const Datagram& request, const Arrival& arrival) {
    const auto found = loop_.responders_.find(request.token);
    if (found == loop_.responders_.end()) return false;
    const auto outcome = found->second.take_request(nic_, request, arrival, loop_.reply_cap_);
    rpc::AgentTotals& totals = loop_.totals_;
    if (outcome == Responder::Outcome::answered)
      totals.set_answered_count(totals.answered_count() + 1);
    if (outcome == Responder::Outcome::rate_limited)
      totals.set_rate_limited_count(totals.rate_limited_count() + 1);
    return outcome != Responder::Outcome::unexpected;
  }

  bool take_reply(const Datagram& reply, const Arrival& arrival) {
    const auto found = loop_.volleys_.find(reply.token);
    return found != loop_.volleys_.end() && found->second->take_reply(nic_, reply, arrival);
  }

  PacketLoop& loop_;
  Transport& nic_;
};

PacketLoop::PacketLoop(std::uint32_t max_replies_per_second)
    : poller_(epoll_create1(EPOLL_CLOEXEC)),
      alarm_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)),
      reply_cap_(max_replies_per_second) {
  if (!poller_) throw_errno("epoll_create1");
  if (!alarm_) throw_errno("timerfd_create");
  add_to_poller(poller_, alarm_.get());
  thread_ = std::thread([this] { run(); });
}

PacketLoop::~PacketLoop() {
  stop();
  thread_.join();
}

void PacketLoop::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopping_ = true;
  volley_finished_.notify_all();
  wake();
}

void PacketLoop::watch(std::shared_ptr<Transport> nic) {
  const std::scoped_lock lock(mutex_);
  add_to_poller(poller_, nic->descriptor());
  nics_.push_back(std::move(nic));
}

void PacketLoop::unwatch(const Transport& nic) {
  const std::scoped_lock lock(mutex_);
  epoll_ctl(poller_.get(), EPOLL_CTL_DEL, nic.descriptor(), nullptr);
  std::erase_if(nics_, [&](const auto& other) { return other.get() == &nic; });
}

void PacketLoop::arm(const rpc::Arm& order, std::vector<ReadyTrain> trains,
                     rpc::Response& response) {
  Responder responder(order, std::move(trains));
  responder.report(response);
  const std::scoped_lock lock(mutex_);
  require_room(!responders_.contains(order.token()));
  responders_.emplace(order.token(), std::move(responder));
  if (!due_) wake_at(AgentClock::now() + heartbeat);
}

void PacketLoop::fire(const rpc::Fire& order, std::vector<ReadyTrain> trains,
                      rpc::Response& response) {
  Volley volley(order, std::move(trains));
  std::unique_lock lock(mutex_);
  require_room(!volleys_.contains(order.token()));
  volleys_[order.token()] = &volley;
  wake();
  volley_finished_.wait(lock, [&] { return is_stopping_ || !volleys_.contains(order.token()); });
  if (volleys_.erase(order.token()) != 0) throw RunError("the agent is stopping");
  lock.unlock();
  volley.report(response);
}

void PacketLoop::collect(std::uint64_t token, rpc::Response& response) {
  const std::scoped_lock lock(mutex_);
  // After a freeze of the whole process, this call may well run before the loop's own thread.
  note_lateness();
  for (const auto& nic : nics_) listen(*nic);
  const auto responder = responders_.extract(token);
  if (!responder) throw RunError("the batch has expired");
  responder.mapped().report(response);
}

rpc::AgentTotals PacketLoop::totals() {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

void PacketLoop::require_room(bool is_token_new) const {
  if (!is_token_new) throw InputError("the batch is under way already");
  if (responders_.size() + volleys_.size() >= max_open_batches)
    throw RunError("too many batches are under way");
}

void PacketLoop::wake() {
  wake_at(std::min(due_.value_or(AgentClock::time_point::max()), AgentClock::now()));
}

void PacketLoop::wake_at(std::optional<AgentClock::time_point> moment) {
  if (std::exchange(due_, moment) == moment) return;
  const std::int64_t ns = moment ? std::chrono::nanoseconds(moment->time_since_epoch()).count() : 0;
  const itimerspec setting{.it_value = {ns / 1'000'000'000, ns % 1'000'000'000}};
  timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

void PacketLoop::listen(Transport& nic) {
  Listener listener(*this, nic);
  if (!nic.poll(listener)) epoll_ctl(poller_.get(), EPOLL_CTL_DEL, nic.descriptor(), nullptr);
}

void PacketLoop::note(const Disturbance& disturbance) {
  for (auto& [token, responder] : responders_) responder.disturbance.add(disturbance);
  for (auto& [token, volley] : volleys_) volley->disturbance.add(disturbance);
}

void PacketLoop::note_lateness() {
  if (due_) note({.stall = AgentClock::now() - *due_});
}

void PacketLoop::advance() {
  const auto now = AgentClock::now();
  for (auto& [token, volley] : volleys_)
    totals_.set_sent_count(totals_.sent_count() +
                           volley->send_due(now, [this](Transport& nic) { listen(nic); }));
  note_lateness();
  if (std::erase_if(volleys_, [&](const auto& entry) { return entry.second->is_finished(now); }))
    volley_finished_.notify_all();
  std::erase_if(responders_, [&](const auto& entry) { return entry.second.has_expired(now); });
  if (responders_.empty() && volleys_.empty()) return wake_at(std::nullopt);
  // Setting the alarm is a system call, so one that is still to come is only ever brought forward.
  auto next = due_ && *due_ > now ? *due_ : now + heartbeat;
  for (const auto& [token, volley] : volleys_) next = std::min(next, volley->next_event());
  wake_at(next);
}

void PacketLoop::run() {
  std::array<epoll_event, 64> events;
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    lock.unlock();
    const int ready = epoll_wait(poller_.get(), events.data(), events.size(), -1);
    lock.lock();
    for (int event = 0; event < ready; ++event)
      for (const auto& nic : nics_)
        if (nic->descriptor() == events[event].data.fd) listen(*nic);
    advance();
  }
}

}  // namespace fabricscope::hw
