#include <algorithm>
#include <cmath>

#include "sim/engine/stock_network.h"
#include "sim/flow/sharing/sharing.h"

namespace fabricscope {
namespace {

class StockSharing final : public Sharing, EngineModel {
 public:
  StockSharing(Engine& engine, bool is_weighted, OnDrained on_drained)
      : engine_(engine), on_drained_(std::move(on_drained)), network_(is_weighted) {
    engine_.add_model(*this);
  }
  ~StockSharing() override { engine_.remove_model(*this); }

  ResourceId add_resource(double capacity) override { return network_.add_link(capacity * 1e9); }
  void set_capacity(ResourceId resource, double capacity) override {
    network_.set_bandwidth(resource, capacity * 1e9);
  }

  StreamId add(std::span<const Share> shares, double size_bytes) override {
    if (free_ids_.empty()) {
      free_ids_.push_back(static_cast<StreamId>(streams_.size()));
      streams_.emplace_back();
    }
    const StreamId id = free_ids_.back();
    free_ids_.pop_back();
    streams_[id] = {{shares.begin(), shares.end()}, std::isinf(size_bytes)};
    finite_count_ += streams_[id].is_endless ? 0 : 1;
    std::vector<StockNetwork::Hop> route;
    for (const Share& share : shares) route.push_back({share.resource, share.weight});
    network_.start(id, route, std::min(size_bytes, endless_bytes));
    return id;
  }

  void remove(StreamId stream) override {
    network_.cancel(stream);
    release(stream);
  }

  std::span<const Share> shares(StreamId stream) const override { return streams_[stream].shares; }
  double remaining_bytes(StreamId stream) override {
    return streams_[stream].is_endless ? INFINITY : network_.remaining_bytes(stream);
  }
  double rate(StreamId stream) override { return network_.bytes_per_second(stream) / 1e9; }

 private:
  /// More than any link carries in the range of the clock.
  static constexpr double endless_bytes = 1e24;

  struct Stream {
    std::vector<Share> shares;
    bool is_endless = false;
  };

  std::optional<Duration> next_event(Duration /*now*/) override { return std::nullopt; }
  bool awaits_simgrid() const override { return finite_count_ > 0; }
  void advance(Duration /*now*/) override {
    for (const StreamId stream : network_.take_finished()) {
      on_drained_(stream);
      release(stream);
    }
  }

  void release(StreamId stream) {
    finite_count_ -= streams_[stream].is_endless ? 0 : 1;
    free_ids_.push_back(stream);
  }

  Engine& engine_;
  OnDrained on_drained_;
  StockNetwork network_;
  std::vector<Stream> streams_;
  std::vector<StreamId> free_ids_;
  std::size_t finite_count_ = 0;
};

}  // namespace

std::unique_ptr<Sharing> make_stock_sharing(Engine& engine, bool is_weighted,
                                            Sharing::OnDrained on_drained) {
  return std::make_unique<StockSharing>(engine, is_weighted, std::move(on_drained));
}

}  // namespace fabricscope
