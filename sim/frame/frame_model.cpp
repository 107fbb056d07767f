#include "sim/frame/frame_model.h"

#include <algorithm>

#include "model/basics/error.h"
#include "model/basics/progress.h"
#include "sim/frame/caveats.h"
#include "sim/frame/messages.h"
#include "sim/frame/port_watch.h"
#include "sim/frame/probe_windows.h"
#include "sim/frame/reel.h"
#include "sim/frame/steady_skip.h"

namespace fabricscope::frames {
namespace {

/// The frames stop about this often, for progress and for snapshots.
constexpr std::uint64_t hops_per_stride = 40'000;
constexpr Time first_stride = Duration(std::chrono::microseconds(2)).count();
constexpr Time longest_stride = Duration(std::chrono::milliseconds(1)).count();
/// A probe packet that queues hold for longer counts as lost.
constexpr Time probe_patience = Duration(std::chrono::milliseconds(50)).count();

class FrameModel final : public NetworkModel, private EngineModel {
 public:
  FrameModel(Engine& engine, FabricState& state)
      : engine_(engine),
        state_(state),
        tolerance_(state.options().tracing.links.empty() ? state.options().network.tolerance : 0),
        ways_(state),
        network_(state, ways_),
        messages_(state, ways_, network_),
        steady_(network_, state.transport(), tolerance_),
        reel_(engine, state, network_, [this] { tally(); }),
        windows_(engine, state.topology(), [this](auto packets) { launch(packets); }),
        ports_(state, network_) {
    engine_.add_model(*this);
  }
  FrameModel(const FrameModel&) = delete;
  FrameModel& operator=(const FrameModel&) = delete;
  ~FrameModel() override { engine_.remove_model(*this); }

  void send(std::span<const Flow> flows, FlowWatcher& watcher) override {
    for (const Order& order : messages_.add(flows, watcher)) begin(order);
  }

  void send(std::span<const Train> trains, Duration span, TrainWatcher& watcher) override {
    FABRICSCOPE_CHECK(state_.options().is_watched && span > Duration::zero());
    windows_.send(trains, span, watcher, !has_had_traffic_);
  }

  LoadId start(const SteadyLoad& load) override {
    std::map<NodeId, double> flow_counts;
    for (const Flow& flow : load.flows) ++flow_counts[flow.src];
    std::vector<ConnectionId>& connections = loads_.emplace_back();
    for (const Flow& flow : load.flows)
      connections.push_back(
          begin({.way = ways_.id_of(flow.src, flow.dst, flow.sport),
                 .most_gbps = load.sender_gbps.value_or(INFINITY) / flow_counts[flow.src]}));
    for (const Path& path : load.paths) connections.push_back(begin({.way = ways_.fixed(path)}));
    return static_cast<LoadId>(loads_.size() - 1);
  }

  void stop(LoadId id) override {
    reel_.break_take();
    for (const ConnectionId connection : std::exchange(loads_[id], {})) network_.stop(connection);
  }

  void catch_up() override {
    tally();
    messages_.settle();
    ports_.flush();
  }

  void follow(std::span<const LinkId> links, bool has_new_routes) override {
    reel_.break_take();
    for (const LinkId link : links)
      for (const ArcId arc : {forward_arc(link), backward_arc(link)}) network_.follow(arc);
    if (!has_new_routes) return;
    ways_.follow_new_routes();
    network_.follow_new_routes();
  }

  std::unique_ptr<Stretch> record() override { return tolerance_ > 0 ? reel_.record() : nullptr; }
  std::vector<StalledFlow> stalled_flows() const override { return messages_.failed(); }

  Path only_path(const Flow& flow) override { return ways_.finder().only_path(flow); }
  bool has_blurred_flow_times() const override { return false; }
  std::optional<FrameTotals> frame_totals() const override { return reel_.totals(); }

  std::vector<std::string> caveats() const override {
    std::vector<std::string> sentences = caveats_of(state_, network_, reel_, messages_.failed());
    if (has_had_traffic_)
      std::ranges::move(state_.healthy().paths->caveats(), std::back_inserter(sentences));
    return sentences;
  }

 private:
  /// The engine's time at which the frames stand.
  Duration clock() const { return Duration(network_.now()) + skipped_; }
  Time frame_time(Duration time) const {
    return time == never ? no_time : (time - skipped_).count();
  }

  ConnectionId begin(Order order) {
    order.repeated = reel_.repeated().count();
    reel_.note(order);
    has_had_traffic_ = true;
    stride_ = first_stride;
    return network_.start(order);
  }

  void launch(std::span<const std::pair<ProbePacket, Time>> packets) {
    Time patience = probe_patience;
    for (const auto& [packet, delay] : packets)
      patience = std::max(patience, delay + probe_patience);
    if (engine_.now() < reel_.loop_end())
      return windows_.report(reel_.play_probes(packets, patience));
    for (const auto& [packet, delay] : packets) network_.launch(packet, delay);
    probes_due_ = network_.now() + patience;
  }

  void tally() {
    const Tally tally = network_.take_tally();
    steady_.count(tally);
    reel_.count(tally, clock());
  }

  bool are_probes_done() const {
    return network_.probe_count() > 0 &&
           (network_.underway_probe_count() == 0 || network_.now() >= probes_due_);
  }

  std::optional<Duration> next_event(Duration now) override {
    if (network_.has_news() || are_probes_done()) return clock();
    return now < reel_.loop_end() ? std::optional(reel_.loop_end()) : std::nullopt;
  }

  std::optional<Duration> run_ahead(std::optional<Duration> limit) override {
    if (!limit && network_.finite_count() == 0 && network_.probe_count() == 0) return std::nullopt;
    const Duration until = std::min(limit.value_or(never), state_.options().horizon);
    while (clock() < until && !network_.has_news() && !are_probes_done()) {
      reel_.before_play();
      steady_.allowance() > 0 && network_.probe_count() == 0 ? skip(until) : play(until);
    }
    if (clock() == reel_.loop_end()) tally();
    return clock();
  }

  void play(Duration until) {
    const Time look = steady_.next_look();
    const Time stride_end = network_.is_quiet() ? network_.next_timer() : network_.now() + stride_;
    const std::uint64_t hop_count = network_.hop_count();
    const std::uint64_t turnover = network_.turnover();
    network_.play_until(std::min({frame_time(until), look, stride_end, ports_.next_sample(),
                                  network_.probe_count() > 0 ? probes_due_ : no_time}));
    if (network_.hop_count() - hop_count > 2 * hops_per_stride)
      stride_ = std::max(stride_ / 2, first_stride);
    else if (network_.now() == stride_end && network_.hop_count() - hop_count < hops_per_stride / 2)
      stride_ = std::min(2 * stride_, longest_stride);
    if (network_.hop_count() > hops_per_stride && !progress_)
      progress_.emplace("playing frames", "frame hop");
    if (progress_) progress_->set(network_.hop_count());
    ports_.update();
    if (network_.now() < look || network_.turnover() != turnover) return;
    tally();
    steady_.look();
  }

  void skip(Duration until) {
    tally();
    const Duration span = std::min(Duration(steady_.allowance()), until - clock());
    skipped_ += span;
    reel_.count_skipped(steady_.skip(span.count()), clock(), steady_.sample_length());
  }

  void advance(Duration now) override {
    if (now < clock()) return;
    if (are_probes_done()) windows_.report(network_.take_probes());
    for (const News& news : network_.take_news()) messages_.hear(news, now);
  }

  Engine& engine_;
  FabricState& state_;
  double tolerance_;
  Ways ways_;
  Network network_;
  Messages messages_;
  SteadySkip steady_;
  Reel reel_;
  ProbeWindows windows_;
  PortWatch ports_;

  Duration skipped_{};
  Time stride_ = first_stride;
  /// When the probe packets that are still under way are given up.
  Time probes_due_ = no_time;
  bool has_had_traffic_ = false;
  std::vector<std::vector<ConnectionId>> loads_;
  std::optional<Progress> progress_;
};

}  // namespace
}  // namespace fabricscope::frames

namespace fabricscope {

std::unique_ptr<NetworkModel> make_frame_model(Engine& engine, FabricState& state) {
  return std::make_unique<frames::FrameModel>(engine, state);
}

}  // namespace fabricscope
