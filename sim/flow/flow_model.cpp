#include "sim/flow/flow_model.h"

#include <fmt/core.h>

#include "model/basics/error.h"
#include "sim/flow/queues/queue_watch.h"

namespace fabricscope {
namespace {

/// Where nobody looks at the queues, there is nothing to keep of a stretch.
class UnwatchedStretch final : public Stretch {
  bool close() override { return true; }
  void repeat(Duration /*span*/) override {}
};

class FlowModel final : public NetworkModel {
 public:
  FlowModel(Engine& engine, FabricState& state) : engine_(engine), state_(state) {
    if (state.options().is_watched)
      queues_ = std::make_unique<fluid::QueueWatch>(engine, state, flows_);
  }

  void send(std::span<const Flow> messages, FlowWatcher& watcher) override {
    flows().send(messages, watcher);
  }

  void send(std::span<const Train> trains, Duration span, TrainWatcher& watcher) override {
    FABRICSCOPE_CHECK(queues_ && span > Duration::zero());
    queues_->send(trains, span, watcher);
  }

  LoadId start(const SteadyLoad& load) override {
    if (queues_) queues_->note_change();
    return flows().start(load);
  }

  void stop(LoadId id) override {
    if (queues_) queues_->note_change();
    flows().stop(id);
  }

  void catch_up() override {
    if (queues_) queues_->catch_up();
  }

  void follow(std::span<const LinkId> links, bool has_new_routes) override {
    if (flows_) flows_->follow(links, has_new_routes);
    if (queues_) queues_->note_change();
    if (queues_ && has_new_routes) queues_->note_new_routes();
  }

  std::unique_ptr<Stretch> record() override {
    return queues_ ? queues_->record() : std::make_unique<UnwatchedStretch>();
  }

  std::vector<StalledFlow> stalled_flows() const override {
    return flows_ ? flows_->stalled_flows() : std::vector<StalledFlow>();
  }

  Path only_path(const Flow& flow) override { return flows().only_path(flow); }
  bool has_blurred_flow_times() const override { return flows_ && flows_->has_convoys(); }

  std::vector<std::string> caveats() const override {
    std::vector<std::string> sentences;
    if (flows_) sentences = state_.healthy().paths->caveats();
    if (flows_ && flows_->has_backlog())
      sentences.emplace_back(
          "flows queued inside the fabric, where the flow model shares links fairly and at once; "
          "pauses and rate control make that slower and less fair, and hurt bystanders: check it "
          "with the frame model");
    if (flows_ && state_.topology().data().routing.spray && !state_.transport().takes_reordering)
      sentences.emplace_back(
          "traffic is sprayed, and these NICs take a frame that is out of order for a loss, which "
          "costs flows nothing here: the frame model plays that");
    if (flows_ && state_.balance() == Balance::adaptive)
      sentences.emplace_back(
          "adaptive routing is taken to deal flows by the capacity that faults leave, and not to "
          "dodge the queues of other flows or to leave frames behind in a paused one: the frame "
          "model plays that");
    if (flows_ && flows_->has_met_loss()) sentences.push_back(loss_caveat());
    if (flows_ && flows_->has_met_pauses())
      sentences.emplace_back(
          "flows crossed a paused link, and only that link is taken to lose rate; real pauses "
          "spread, and slow other flows too: the frame model plays that");
    if (flows_ && flows_->has_resumed())
      sentences.emplace_back(
          "stalled flows are taken to go on as soon as they can; a real NIC first waits for its "
          "ACK timeout, which may be seconds, and fails the job when its retries run out: the "
          "frame model plays that");
    if (queues_ && queues_->has_shown_congestion())
      sentences.emplace_back(
          "the queues, ECN marks and pauses of congested links are long-run means from a formula, "
          "and may be two or three times off those of the frame model");
    return sentences;
  }

 private:
  std::string loss_caveat() const {
    const Transport& transport = state_.transport();
    const double count =
        flows_->loss_cost().most_timeout_count() * state_.options().step_count.value_or(1);
    return fmt::format(
        "flows crossed a lossy link or node, and pay what {} typically costs; about {:.2g} ACK "
        "timeouts of {} are to be expected{}, so single runs may differ widely",
        transport.recovery == Recovery::go_back_n ? "go-back-N" : "selective repeat", count,
        format_duration(transport.first_timeout()),
        state_.options().step_count ? "" : " in a step");
  }

  /// Made on first use: most runs of probes have no flows.
  sharing::FlowNetwork& flows() {
    if (!flows_) flows_ = std::make_unique<sharing::FlowNetwork>(engine_, state_);
    return *flows_;
  }

  Engine& engine_;
  FabricState& state_;
  std::unique_ptr<sharing::FlowNetwork> flows_;
  std::unique_ptr<fluid::QueueWatch> queues_;
};

}  // namespace

std::unique_ptr<NetworkModel> make_flow_model(Engine& engine, FabricState& state) {
  return std::make_unique<FlowModel>(engine, state);
}

}  // namespace fabricscope
