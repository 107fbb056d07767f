#include "sim/frame/reel.h"

#include <algorithm>

#include "sim/frame/steady_skip.h"

namespace fabricscope::frames {
namespace {

/// Probes must wait for the frames from the last snapshot on, so a new one is taken after this many
/// hops: more where snapshots are large, and as a recording grows.
constexpr std::uint64_t least_hops_per_take = 50'000;
constexpr std::uint64_t snapshot_bytes_per_hop = 16;
constexpr std::uint64_t takes_per_recording = 32;
/// A stretch that needs more is not offered for repeats.
constexpr std::size_t most_reel_bytes = std::size_t{4} << 30;

/// Plays a copy up to a time, or until its probes are done. Nobody hears its news.
void play_copy(Network& copy, Time until, bool is_for_probes) {
  while (copy.now() < until && !(is_for_probes && copy.underway_probe_count() == 0)) {
    copy.play_until(until);
    copy.take_news();
  }
}

/// Starts a take's messages of a span of time as they were started, only `shift` later.
void play_take(Network& copy, const Take& take, Time from, Time until, Time shift,
               bool is_for_probes) {
  const auto time_of = [](const auto& entry) { return entry.first; };
  for (auto next = std::ranges::lower_bound(take.orders, from, {}, time_of);
       next != take.orders.end() && next->first < until; ++next) {
    play_copy(copy, next->first + shift, is_for_probes);
    if (is_for_probes && copy.underway_probe_count() == 0) return;
    copy.start(next->second);
  }
  play_copy(copy, until + shift, is_for_probes);
}

}  // namespace

class Reel::Recording final : public Stretch {
 public:
  explicit Recording(Reel& reel) : reel_(reel) {
    reel_.catch_up_();
    reel_.cut();
    if (reel_.recordings_.empty()) reel_.first_hop_count_ = reel_.network_.hop_count();
    reel_.recordings_.push_back(this);
  }
  ~Recording() override { std::erase(reel_.recordings_, this); }

  void append(const Footage<Scene>& footage, Duration length) {
    if (tape_) tape_->append(footage, length);
    if (tape_ && tape_->size_bytes() > most_reel_bytes) tape_.reset();
  }

  Likeness likeness() const override {
    if (!tape_) return Likeness::none;
    if (reel_.network_.chance_count() + reel_.loaded_count_ == chance_count_)
      return Likeness::exact;
    const Duration settling(settling_time(reel_.state_.transport()));
    return reel_.engine_.now() - start_ >= settling ? Likeness::typical : Likeness::none;
  }

  bool close() override {
    reel_.catch_up_();
    reel_.cut();
    std::erase(reel_.recordings_, this);
    has_met_loss_ = reel_.network_.exposed_count() != exposed_count_;
    return likeness() != Likeness::none && tape_->length() > Duration::zero();
  }

  /// Within a longer repeat, which stands for this traffic too, there is nothing to do.
  void repeat(Duration span) override {
    const Duration end = later_by(reel_.engine_.now(), span);
    reel_.has_repeated_luck_ = reel_.has_repeated_luck_ || has_met_loss_;
    if (end <= reel_.loop_end_) return;
    reel_.catch_up_();
    reel_.cut();
    reel_.repeated_ = reel_.repeated() + (end - reel_.engine_.now());
    reel_.loop_ = {.loop = tape_};
    reel_.loop_start_ = reel_.engine_.now();
    reel_.loop_end_ = end;
  }

 private:
  Reel& reel_;
  Duration start_ = reel_.engine_.now();
  std::uint64_t chance_count_ = reel_.network_.chance_count() + reel_.loaded_count_;
  std::uint64_t exposed_count_ = reel_.network_.exposed_count();
  bool has_met_loss_ = false;
  std::shared_ptr<Tape<Scene>> tape_ = std::make_shared<Tape<Scene>>();
};

Reel::Reel(const Engine& engine, FabricState& state, const Network& network,
           std::function<void()> catch_up)
    : engine_(engine),
      state_(state),
      network_(network),
      catch_up_(std::move(catch_up)),
      random_(~stream_seed(state.options().seed, SeedStream::frames)) {}

std::unique_ptr<Stretch> Reel::record() { return std::make_unique<Recording>(*this); }

void Reel::note(const Order& order) {
  if (!take_ || recordings_.empty()) before_play();
  if (take_) take_->orders.emplace_back(network_.now(), order);
}

void Reel::before_play() {
  if (network_.active().size() > network_.finite_count()) ++loaded_count_;
  if (recordings_.empty() || !state_.options().is_watched) return take_.reset();
  const std::uint64_t hop_count = network_.hop_count();
  if (take_ && hop_count - take_->snapshot.hop_count() <
                   std::max({least_hops_per_take, network_.size_bytes() / snapshot_bytes_per_hop,
                             (hop_count - first_hop_count_) / takes_per_recording}))
    return;
  break_take();
  take_ = std::make_shared<Take>(Take{network_});
  scene_.snapshot_bytes += network_.size_bytes();
}

void Reel::break_take() {
  if (!take_) return;
  catch_up_();
  cut();
  take_.reset();
}

void Reel::book(const Tally& tally, double factor) {
  totals_.add(tally.totals, factor);
  Readings& readings = state_.readings;
  for (const auto& [port, counts] : tally.counters) readings.counters[port].add(counts, factor);
  readings.congested_links.insert(tally.congested_links.begin(), tally.congested_links.end());
}

void Reel::append(const Footage<Scene>& footage, Duration length) {
  if (length == Duration::zero()) return;
  for (Recording* recording : recordings_) recording->append(footage, length);
}

void Reel::count(const Tally& tally, Duration now) {
  const Duration from = std::exchange(counted_until_, now);
  if (from >= loop_end_) {
    book(tally, 1);
    if (!recordings_.empty()) scene_.tally.add(tally);
    scene_.length += now - from;
    return;
  }
  for (const auto& [scene, seconds] : loop_.shown(from - loop_start_, now - loop_start_))
    book(scene->tally, seconds * 1e9 / to_ns(scene->length));
  append({.loop = loop_.loop, .offset = from - loop_start_}, now - from);
}

void Reel::count_skipped(const Tally& tally, Duration now, Time sample) {
  cut();
  count(tally, now);
  cut(sample);
  // The messages are shorter now than the take knows.
  if (network_.finite_count() > 0) take_.reset();
}

void Reel::cut(std::optional<Time> sample) {
  const Duration length = scene_.length;
  if (length == Duration::zero()) return;
  scene_.take = take_;
  scene_.is_skipped = sample.has_value();
  scene_.end = network_.now();
  scene_.start =
      std::max(scene_.end - sample.value_or(length.count()), take_ ? take_->snapshot.now() : 0);
  append({.still = std::make_shared<Scene>(std::exchange(scene_, {}))}, length);
}

std::vector<ProbePacket> Reel::play_probes(std::span<const std::pair<ProbePacket, Time>> packets,
                                           Time patience) {
  Duration time = engine_.now() - loop_start_;
  const auto [first, offset] = loop_.locate(time);
  const Time begin =
      first.start + (first.is_skipped
                         ? static_cast<Time>(random_.below(first.end - first.start + 1))
                         : offset.count());
  Network copy = first.take->snapshot;
  copy.take_probes();
  play_take(copy, *first.take, copy.now(), begin, 0, false);
  for (const auto& [packet, delay] : packets) copy.launch(packet, delay);

  while (copy.underway_probe_count() > 0 && copy.now() < begin + patience) {
    const auto [scene, done] = loop_.locate(time);
    const Time span = std::min((scene.length - done).count(), begin + patience - copy.now());
    const Time from = scene.start + done.count();
    if (scene.is_skipped)
      play_copy(copy, copy.now() + span, true);
    else
      play_take(copy, *scene.take, from, from + span, copy.now() - from, true);
    time += Duration(span);
  }
  replayed_hop_count_ += copy.hop_count() - first.take->snapshot.hop_count();
  return copy.take_probes();
}

FrameTotals Reel::totals() const {
  FrameTotals totals = totals_;
  totals.played_hop_count = static_cast<double>(network_.hop_count() + replayed_hop_count_);
  return totals;
}

}  // namespace fabricscope::frames
