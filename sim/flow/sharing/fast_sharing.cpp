#include <algorithm>
#include <cmath>
#include <functional>

#include "sim/flow/sharing/max_min.h"
#include "sim/flow/sharing/sharing.h"

namespace fabricscope {
namespace {

/// How the tolerance is spent: on gains in rate that are let go, and on handing freed capacity out
/// late. Both were set with tests/bench/sharing_bench.py.
constexpr double slack_per_tolerance = 0.2;
constexpr double patience_per_tolerance = 0.5;
/// The wait grows while less than the tolerance of any link is idle, and shrinks where more is.
constexpr double least_stretch = 0.5;
constexpr double most_stretch = 2;

/// Turns the rates of MaxMin into progress and events.
///
/// Capacity that a stream frees is handed out after a wait, so that one repair serves many ends.
/// The wait is a small fraction of the youngest stream's age, and the new rates count from the last
/// of those ends, so that a lone end costs no accuracy at all.
class FastSharing final : public Sharing, EngineModel {
 public:
  FastSharing(Engine& engine, double tolerance, OnDrained on_drained)
      : engine_(engine),
        tolerance_(tolerance),
        rates_(tolerance * slack_per_tolerance),
        on_drained_(std::move(on_drained)) {
    engine_.add_model(*this);
  }
  ~FastSharing() override { engine_.remove_model(*this); }

  ResourceId add_resource(double capacity) override { return rates_.add_resource(capacity); }

  void set_capacity(ResourceId resource, double capacity) override {
    begin_urgent_change();
    rates_.set_capacity(resource, capacity);
  }

  StreamId add(std::span<const Share> shares, double size_bytes) override {
    begin_urgent_change();
    last_start_ = engine_.now();
    const StreamId id = rates_.add(shares);
    if (id >= progress_.size()) progress_.resize(id + 1);
    progress_[id] = {.remaining_bytes = size_bytes, .since = engine_.now()};
    return id;
  }

  void remove(StreamId stream) override {
    begin_urgent_change();
    drop(stream);
  }

  std::span<const Share> shares(StreamId stream) const override { return rates_.shares(stream); }

  double remaining_bytes(StreamId stream) override {
    return progress_[stream].remaining_at(engine_.now());
  }

  double rate(StreamId stream) override {
    settle();
    return rates_.rate(stream);
  }

 private:
  struct Progress {
    double remaining_bytes = 0;
    double rate = 0;
    Duration since{};
    Duration end = never;
    /// The time of its earliest entry among the ends, which may be before `end`.
    Duration queued = never;

    double remaining_at(Duration time) const {
      return std::max(0.0, remaining_bytes - rate * to_ns(time - since));
    }
  };
  struct End {
    Duration time;
    StreamId stream;
    bool operator>(const End& other) const {
      return time != other.time ? time > other.time : stream > other.stream;
    }
  };

  std::optional<Duration> next_event(Duration now) override {
    if (repair_due_ <= now) settle();
    if (horizon_ <= now) requeue_ends(never);
    while (!ends_.empty() && progress_[ends_.front().stream].end != ends_.front().time) pop_end();
    if (ends_.empty() && horizon_ != never) requeue_ends(never);
    const Duration next = std::min(repair_due_, ends_.empty() ? never : ends_.front().time);
    return next == never ? std::nullopt : std::optional(std::max(next, now));
  }

  void advance(Duration now) override {
    drained_.clear();
    while (!ends_.empty() && ends_.front().time <= now)
      if (const auto stream = pop_end()) drained_.push_back(*stream);
    for (const StreamId stream : drained_) on_drained_(stream);
    double idle = 0;
    for (const StreamId stream : drained_) idle = std::max(idle, drop(stream));
    if (drained_.empty() || rates_.is_settled()) return;
    changed_at_ = now;
    if (repair_due_ == never) waiting_since_ = now;
    const double stretch =
        std::clamp(std::sqrt(tolerance_ / std::max(idle, 1e-12)), least_stretch, most_stretch);
    repair_due_ = std::min(
        repair_due_, waiting_since_ + part_of_age(tolerance_ * patience_per_tolerance * stretch));
  }

  Duration part_of_age(double fraction) const {
    const auto age = static_cast<double>((engine_.now() - last_start_).count());
    return Duration(std::llround(std::min(fraction, 1.0) * age));
  }

  /// Returns the stream if the entry was its true end.
  std::optional<StreamId> pop_end() {
    std::pop_heap(ends_.begin(), ends_.end(), std::greater<>());
    const End entry = ends_.back();
    ends_.pop_back();
    Progress& progress = progress_[entry.stream];
    if (progress.queued != entry.time) return std::nullopt;
    progress.queued = never;
    if (progress.end == entry.time) return entry.stream;
    queue_end(entry.stream);
    return std::nullopt;
  }

  void queue_end(StreamId stream) {
    Progress& progress = progress_[stream];
    if (progress.end >= std::min(progress.queued, horizon_)) return;
    progress.queued = progress.end;
    ends_.push_back({progress.end, stream});
    std::push_heap(ends_.begin(), ends_.end(), std::greater<>());
  }

  void requeue_ends(Duration horizon) {
    horizon_ = horizon;
    ends_.clear();
    for (StreamId stream = 0; stream < progress_.size(); ++stream) {
      Progress& progress = progress_[stream];
      progress.queued = progress.end < horizon ? progress.end : never;
      if (progress.queued != never) ends_.push_back({progress.end, stream});
    }
    std::make_heap(ends_.begin(), ends_.end(), std::greater<>());
  }

  double drop(StreamId stream) {
    progress_[stream] = {};
    return rates_.remove(stream);
  }

  void begin_urgent_change() {
    if (changed_at_ < engine_.now()) settle();
    changed_at_ = repair_due_ = engine_.now();
  }

  void settle() {
    repair_due_ = never;
    if (rates_.is_settled()) return;
    const auto changed = rates_.settle();
    if (changed.size() <= progress_.size() / 8 && ends_.size() <= 2 * progress_.size()) {
      for (const StreamId stream : changed) {
        apply_rate(stream);
        queue_end(stream);
      }
      return;
    }
    // So much has changed that going through memory in order is faster. The next repair is likely
    // to be as large and to come soon, so only the ends before then are sorted.
    for (StreamId stream = 0; stream < progress_.size(); ++stream) apply_rate(stream);
    requeue_ends(engine_.now() + part_of_age(0.125));
  }

  void apply_rate(StreamId stream) {
    Progress& progress = progress_[stream];
    const double rate = rates_.rate(stream);
    if (!rates_.is_live(stream) || rate == progress.rate) return;
    progress.remaining_bytes = progress.remaining_at(changed_at_);
    progress.since = changed_at_;
    progress.rate = rate;
    if (std::isinf(progress.remaining_bytes)) return;
    const double end_ps = progress.remaining_bytes / rate * 1e3 + 0.5;
    const bool is_in_range = end_ps < static_cast<double>((clock_horizon - changed_at_).count());
    progress.end =
        is_in_range ? changed_at_ + Duration(static_cast<std::int64_t>(end_ps)) : clock_horizon;
  }

  Engine& engine_;
  double tolerance_;
  sharing::MaxMin rates_;
  OnDrained on_drained_;
  std::vector<Progress> progress_;
  /// A heap, in which entries that are out of date stay until they reach the top.
  std::vector<End> ends_;
  /// Ends from this time on are not in the heap.
  Duration horizon_ = never;
  std::vector<StreamId> drained_;
  Duration last_start_{};
  Duration changed_at_{};
  Duration waiting_since_{};
  Duration repair_due_ = never;
};

}  // namespace

std::unique_ptr<Sharing> make_fast_sharing(Engine& engine, double tolerance,
                                           Sharing::OnDrained on_drained) {
  return std::make_unique<FastSharing>(engine, tolerance, std::move(on_drained));
}

}  // namespace fabricscope
