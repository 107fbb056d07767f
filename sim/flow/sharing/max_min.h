#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sim/flow/sharing/sharing.h"

namespace fabricscope::sharing {

/// Keeps max-min fair rates while streams come and go.
///
/// Each full resource has a level, and a stream's rate is the lowest level among its resources.
/// The rates are max-min fair when no resource is overloaded and each one with a level is full.
/// A change is repaired locally, by levelling the resources that break this rule one at a time, or
/// by filling all from nothing where that is cheaper. No resource is ever left overloaded.
class MaxMin {
 public:
  /// A level is not raised for a gain below the fraction `slack`.
  explicit MaxMin(double slack) : slack_(slack) {}

  ResourceId add_resource(double capacity);
  void set_capacity(ResourceId id, double capacity);
  StreamId add(std::span<const Share> shares);
  /// Returns the largest idle share among those of its resources that were full.
  double remove(StreamId id);

  bool is_settled() const { return unsettled_.empty() && changed_.empty(); }
  /// Repairs the rates. Returns the streams that are new or whose rate may have changed, some of
  /// which may since have been removed. The list is valid until the next call.
  std::span<const StreamId> settle();

  bool is_live(StreamId id) const { return streams_[id].is_live; }
  double rate(StreamId id) const { return streams_[id].rate; }
  std::span<const Share> shares(StreamId id) const { return shares_of(streams_[id]); }

 private:
  static constexpr double unlimited = std::numeric_limits<double>::infinity();
  static constexpr ResourceId no_resource = std::numeric_limits<ResourceId>::max();

  struct Stream {
    double rate = 0;
    ResourceId bottleneck = no_resource;
    std::uint32_t first_share = 0;
    std::uint32_t share_count = 0;
    /// The member lists that still hold it. Its id is free once it is removed and in none.
    std::uint32_t list_count : 30 = 0;
    bool is_live : 1 = false;
    bool is_changed : 1 = false;
  };
  struct Member {
    StreamId stream;
    float weight;
  };
  /// What every change of rate touches, in one cache line.
  struct Resource {
    double level = unlimited;
    double load = 0;
    double capacity = 0;
    /// The load below which the level must rise.
    double low_load = -unlimited;
    double weight = 0;
    std::uint32_t live_count = 0;
    bool is_unsettled = false;
  };
  /// The rate that a stream would get but for one resource, and what holds it to that.
  struct Demand {
    double rate;
    float weight;
    ResourceId limit;
  };
  /// What is left of a resource while all are filled.
  struct Room {
    double capacity;
    double weight;
  };

  std::span<const Share> shares_of(const Stream& stream) const {
    return {shares_.data() + stream.first_share, stream.share_count};
  }
  Demand demand_beyond(const Stream& stream, ResourceId ignored, float weight) const;
  void unsettle(ResourceId id);
  void check(ResourceId id);
  void set_rate(StreamId id, double rate);
  void note_change(StreamId id);
  void drop_removed_members(ResourceId id);
  void pack_shares();

  double level_for_demands(double capacity) const;
  void level(ResourceId id);
  void set_level(Resource& resource, double level, double own_weight) const;
  void fill_all();
  void freeze(ResourceId id, double level);

  double slack_;
  std::vector<Stream> streams_;
  std::vector<StreamId> free_ids_;
  std::vector<Share> shares_;
  std::size_t live_share_count_ = 0;
  std::vector<Resource> resources_;
  std::vector<std::vector<Member>> members_;

  std::vector<ResourceId> unsettled_;
  std::vector<ResourceId> sweep_;
  std::vector<StreamId> changed_;
  std::vector<StreamId> reported_;
  std::vector<Demand> demands_;
  std::vector<Room> rooms_;
  std::vector<Member> unfrozen_;
};

}  // namespace fabricscope::sharing
