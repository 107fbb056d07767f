#include "sim/flow/queues/queue_watch.h"

namespace fabricscope::fluid {
namespace {

/// Deriving the queues costs as much as there are flows. So it is done at once only where this
/// share of them has started or ended, and otherwise no sooner than this long after the last time:
/// a fixed time, or a share of the age of the youngest flows if that is more.
constexpr std::uint64_t flows_per_prompt_change = 8;
constexpr Duration least_gap = std::chrono::microseconds(100);
constexpr int gaps_per_age = 16;
/// A stretch that needs more is not offered for repeats.
constexpr std::size_t most_tape_bytes = std::size_t{512} << 20;

}  // namespace

class QueueWatch::Recording final : public Stretch {
 public:
  explicit Recording(QueueWatch& watch) : watch_(watch) {
    watch_.catch_up();
    watch_.recordings_.push_back(this);
  }
  ~Recording() override { std::erase(watch_.recordings_, this); }

  void append(const Footage& footage, Duration length) {
    if (tape_) tape_->append(footage, length);
    if (tape_ && tape_->size_bytes() > most_tape_bytes) tape_.reset();
  }

  bool close() override {
    watch_.catch_up();
    std::erase(watch_.recordings_, this);
    return tape_ && tape_->length() > Duration::zero();
  }

  /// Within a longer repeat, which stands for this traffic too, there is nothing to do.
  void repeat(Duration span) override {
    const Duration end = later_by(watch_.engine_.now(), span);
    if (end <= watch_.loop_end_) return;
    watch_.show({.loop = tape_});
    watch_.loop_end_ = end;
    watch_.is_outdated_ = true;
  }

 private:
  QueueWatch& watch_;
  std::shared_ptr<Tape<Queues>> tape_ = std::make_shared<Tape<Queues>>();
};

QueueWatch::QueueWatch(Engine& engine, FabricState& state,
                       const std::unique_ptr<sharing::FlowNetwork>& network)
    : engine_(engine),
      state_(state),
      network_(network),
      model_(state),
      trains_(state),
      showing_{.still = std::make_shared<Queues>()} {
  engine_.add_model(*this);
}

QueueWatch::~QueueWatch() { engine_.remove_model(*this); }

void QueueWatch::send(std::span<const Train> trains, Duration span, TrainWatcher& watcher) {
  trains_.add(trains, engine_.now(), span, watcher);
  engine_.after(span, [this] { trains_.send_due(engine_.now(), showing_, shown_at_); });
}

std::unique_ptr<Stretch> QueueWatch::record() { return std::make_unique<Recording>(*this); }

void QueueWatch::catch_up() {
  const Duration now = engine_.now();
  if (now == caught_up_at_) return;
  trains_.send_due(now, showing_, shown_at_);
  const Duration from = std::exchange(caught_up_at_, now) - shown_at_;
  const Duration until = now - shown_at_;
  for (Recording* recording : recordings_)
    recording->append({showing_.still, showing_.loop, from}, until - from);

  Readings& readings = state_.readings;
  for (const auto& [queues, seconds] : showing_.shown(from, until)) {
    for (const auto& [port, rates] : queues->counter_rates)
      readings.counters[port].add(rates, seconds);
    readings.congested_links.insert(queues->congested_links.begin(), queues->congested_links.end());
    has_shown_congestion_ = has_shown_congestion_ || !queues->congested_links.empty();
  }
}

void QueueWatch::show(Footage footage) {
  catch_up();
  showing_ = std::move(footage);
  shown_at_ = engine_.now();
}

std::optional<Duration> QueueWatch::next_event(Duration now) {
  if (now < loop_end_) return loop_end_;
  const std::uint64_t change_count = network_ ? network_->turnover() - seen_turnover_ : 0;
  if (!is_outdated_ && change_count == 0) return std::nullopt;
  if (!is_outdated_ && change_count * flows_per_prompt_change < seen_moving_count_) {
    const Duration age = shown_at_ - network_->last_launch();
    if (const Duration due = shown_at_ + std::max(least_gap, age / gaps_per_age); now < due)
      return due;
  }
  is_outdated_ = false;
  seen_turnover_ += change_count;
  seen_moving_count_ = network_ ? network_->moving_count() : 0;
  show({.still = std::make_shared<Queues>(model_.derive(network_.get()))});
  // Reading the rates may have moved the flows' ends, so the engine must ask for them again.
  return now;
}

}  // namespace fabricscope::fluid
