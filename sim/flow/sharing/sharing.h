#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "sim/engine/engine.h"
#include "sim/world/share.h"

namespace fabricscope {

/// Small, and used again once its stream is gone.
using StreamId = std::uint32_t;

/// Drains streams of bytes through resources at max-min fair rates, on an engine's clock.
/// Capacities and rates are in bytes per nanosecond, and capacities are positive.
class Sharing {
 public:
  /// The stream is removed after the call, in which other streams may be added.
  using OnDrained = std::function<void(StreamId)>;

  virtual ~Sharing() = default;

  /// Ids count from 0.
  virtual ResourceId add_resource(double capacity) = 0;
  virtual void set_capacity(ResourceId resource, double capacity) = 0;

  /// Takes at least one share, each of another resource. The size is positive or infinite.
  virtual StreamId add(std::span<const Share> shares, double size_bytes) = 0;
  virtual void remove(StreamId stream) = 0;

  /// Valid until the next add.
  virtual std::span<const Share> shares(StreamId stream) const = 0;
  virtual double remaining_bytes(StreamId stream) = 0;
  virtual double rate(StreamId stream) = 0;
};

std::unique_ptr<Sharing> make_fast_sharing(Engine& engine, double tolerance,
                                           Sharing::OnDrained on_drained);
/// SimGrid's own network model, the reference. Only one may have streams at a time. Weights other
/// than 1 need `is_weighted`.
std::unique_ptr<Sharing> make_stock_sharing(Engine& engine, bool is_weighted,
                                            Sharing::OnDrained on_drained);

}  // namespace fabricscope
