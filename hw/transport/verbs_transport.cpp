#include "hw/transport/verbs_transport.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <system_error>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/random.h"

namespace fabricscope::hw {
namespace {

using CacheClock = std::chrono::steady_clock;

constexpr std::uint32_t grh_bytes = 40;
constexpr std::uint32_t receive_slot_count = 512;
constexpr std::uint32_t send_slot_count = 128;
/// A handle holds the next hop's MAC address, which may change.
constexpr auto handle_lifetime = std::chrono::seconds(30);
constexpr auto failure_lifetime = std::chrono::seconds(5);
/// A NIC that hides its source port takes it from the queue pair, so this many give it as many
/// paths.
constexpr std::uint32_t unsteered_queue_count = 16;

struct VerbsPeer : PeerHandle {
  std::uint32_t queue = 0;
  /// Null where the peer cannot be reached.
  std::shared_ptr<AddressHandle> handle;
};

class VerbsTransport : public Transport {
 public:
  VerbsTransport(std::unique_ptr<VerbsPort> port, const VerbsSettings& settings)
      : port_(std::move(port)),
        netdev_(settings.netdev),
        slot_bytes_(grh_bytes + settings.max_payload_bytes) {
    const PortFacts facts = port_->facts();
    memory_ = port_->start(verbs_buffer_bytes(settings.max_payload_bytes),
                           receive_slot_count + send_slot_count);
    info_ = {.address = settings.address,
             .queue = port_->create_queue(send_slot_count, receive_slot_count),
             .steering = settings.steering,
             .is_bonded = settings.cable_count > 1,
             .timestamps = facts.clock.exists() ? Timestamps::nic : Timestamps::agent,
             .clock = facts.clock,
             // Soft-RoCE reports success for a send above the MTU, and sends nothing.
             .max_payload_bytes = std::min(settings.max_payload_bytes, facts.mtu_bytes)};
    make_senders(settings);
    for (std::uint32_t slot = 0; slot < receive_slot_count; ++slot) unposted_.push_back(slot);
    if (!post_receives()) throw RunError("ibv_post_recv failed");
    for (std::uint32_t slot = 0; slot < send_slot_count; ++slot) free_sends_.push_back(slot);
  }

  const TransportInfo& info() const override { return info_; }
  int descriptor() const override { return port_->descriptor(); }

  std::shared_ptr<PeerHandle> open_peer(const PeerSpec& spec, bool may_block) override {
    if (spec.peer.is_v4() != info_.address.is_v4()) return nullptr;
    auto peer = std::make_shared<VerbsPeer>();
    peer->queue = senders_[mix(0, spec.source_port) % senders_.size()];
    if (info_.steering == Steering::queue_pool) {
      const auto pooled = pool_.find(spec.source_port);
      if (pooled == pool_.end()) return nullptr;
      peer->queue = pooled->second;
    }
    try {
      return add_handle(spec, may_block, *peer) ? peer : nullptr;
    } catch (const std::system_error& error) {
      log_debug(error.what());
      return nullptr;
    }
  }

  bool send(const std::shared_ptr<PeerHandle>& peer, std::uint32_t peer_queue,
            std::span<const std::uint8_t> payload, const SendTag& tag) override {
    const auto& target = static_cast<const VerbsPeer&>(*peer);
    if (!target.handle) return true;
    if (free_sends_.empty() || payload.size() > info_.max_payload_bytes) return false;
    const std::uint32_t slot = free_sends_.back();
    const auto buffer = slot_memory(receive_slot_count + slot).first(payload.size());
    std::copy(payload.begin(), payload.end(), buffer.begin());
    if (!port_->post_send(target.queue, receive_slot_count + slot, buffer, *target.handle,
                          peer_queue))
      return false;
    free_sends_.pop_back();
    sends_[slot] = {target.handle, target.queue, tag};
    return true;
  }

  bool is_lost() const override { return is_lost_ || !port_->is_present(); }

  bool poll(TransportEvents& events) override {
    completions_.clear();
    if (!port_->poll(completions_)) is_lost_ = true;
    const auto now = PacketClock::now();
    std::set<std::uint32_t> failed_queues;
    std::uint32_t receive_count = 0;
    for (const Completion& done : completions_) {
      if (!done.succeeded) failed_queues.insert(done.queue);
      const auto slot = static_cast<std::uint32_t>(done.work_id);
      if (slot >= receive_slot_count) {
        finish_send(slot - receive_slot_count, done, events);
        continue;
      }
      ++receive_count;
      if (done.succeeded && done.size_bytes >= grh_bytes) events.arrived(arrival(done, now));
      unposted_.push_back(slot);
    }
    for (const std::uint32_t queue : failed_queues) recover(queue, events);
    if (!post_receives() || receive_count >= receive_slot_count * 3 / 4) events.overflowed();
    // With nothing posted, no completion would ever bring another try.
    if (unposted_.size() == receive_slot_count) is_lost_ = true;
    return !is_lost_;
  }

 private:
  struct PostedSend {
    /// The NIC reads it until the send completes. Null in a free slot.
    std::shared_ptr<AddressHandle> handle;
    std::uint32_t queue = 0;
    SendTag tag;
  };
  struct CachedHandle {
    std::shared_ptr<AddressHandle> handle;
    CacheClock::time_point expiry;
  };

  /// False where that would block. Throws where this host refuses.
  bool add_handle(const PeerSpec& spec, bool may_block, VerbsPeer& peer) {
    const std::scoped_lock lock(handles_mutex_);
    refresh();
    if (!gid_index_ || unreachable_.contains(spec.peer)) return true;
    const bool has_label = info_.steering == Steering::flow_label;
    const HandleSpec wanted{spec.peer, *gid_index_,
                            has_label ? flow_label_for(spec.source_port) : 0, spec.traffic_class,
                            spec.service_level};
    if (const auto known = handles_.find(wanted); known != handles_.end()) {
      peer.handle = known->second.handle;
      return true;
    }
    if (!may_block) return false;
    peer.handle = port_->create_handle(wanted);
    if (peer.handle)
      handles_[wanted] = {peer.handle, CacheClock::now() + handle_lifetime};
    else
      unreachable_[spec.peer] = CacheClock::now() + failure_lifetime;
    return true;
  }

  /// In a bond with queue affinity, queue pairs take the members in turn and keep to them.
  void make_senders(const VerbsSettings& settings) {
    senders_ = {info_.queue};
    if (settings.steering == Steering::queue_pool) return fill_pool(settings.pool_size);
    const std::uint32_t count =
        settings.steering == Steering::none ? unsteered_queue_count : settings.cable_count;
    while (senders_.size() < count) senders_.push_back(port_->create_queue(send_slot_count, 1));
  }

  void fill_pool(std::uint32_t size) {
    for (std::uint32_t attempt = 0; pool_.size() < size && attempt < 2 * size; ++attempt) {
      const std::uint32_t queue = port_->create_queue(send_slot_count / 4, 1);
      pool_.try_emplace(rxe_source_port(queue), queue);
    }
    for (const auto& [source_port, queue] : pool_) info_.source_ports.push_back(source_port);
  }

  /// A link flap may move the GID to another index, or take it away for a while.
  void refresh() {
    const auto now = CacheClock::now();
    if (now < next_refresh_) return;
    gid_index_.reset();
    for (const GidEntry& gid : port_->gids())
      if (gid.is_roce_v2 && gid.address == info_.address && gid.netdev == netdev_)
        gid_index_ = gid.index;
    std::erase_if(handles_, [&](const auto& entry) {
      return entry.second.expiry < now || entry.first.gid_index != gid_index_;
    });
    std::erase_if(unreachable_, [&](const auto& entry) { return entry.second < now; });
    next_refresh_ = CacheClock::now() + std::chrono::milliseconds(100);
  }

  std::span<std::uint8_t> slot_memory(std::uint32_t slot) const {
    return memory_.subspan(slot * slot_bytes_, slot_bytes_);
  }

  /// Whether all are posted now. The others are tried again at the next poll.
  bool post_receives() {
    std::erase_if(unposted_, [&](std::uint32_t slot) {
      return port_->post_receive(info_.queue, slot, slot_memory(slot));
    });
    return unposted_.empty();
  }

  Arrival arrival(const Completion& done, PacketClock::time_point now) const {
    const auto bytes = slot_memory(static_cast<std::uint32_t>(done.work_id)).first(done.size_bytes);
    const char* grh = reinterpret_cast<const char*>(bytes.data());
    // An IPv4 header fills the last 20 bytes of the GRH; an IPv6 header fills all 40.
    const auto source =
        info_.address.is_v4() ? std::string_view(grh + 32, 4) : std::string_view(grh + 8, 16);
    return {bytes.subspan(grh_bytes), IpAddress::from_bytes(source), now,
            info_.clock.exists() ? std::optional(done.nic_ticks) : std::nullopt,
            bytes[info_.address.is_v4() ? 28 : 7]};
  }

  void finish_send(std::uint32_t slot, const Completion& done, TransportEvents& events) {
    if (!sends_[slot].handle) return;
    const SendTag tag = sends_[slot].tag;
    release_send(slot);
    if (done.succeeded && info_.clock.exists()) events.departed(tag, done.nic_ticks);
  }

  void release_send(std::uint32_t slot) {
    sends_[slot] = {};
    free_sends_.push_back(slot);
  }

  void recover(std::uint32_t queue, TransportEvents& events) {
    if (!port_->recover(queue)) return;
    for (std::uint32_t slot = 0; slot < send_slot_count; ++slot)
      if (sends_[slot].handle && sends_[slot].queue == queue) release_send(slot);
    if (queue != info_.queue) return;
    unposted_.resize(receive_slot_count);
    std::iota(unposted_.begin(), unposted_.end(), 0);
    events.overflowed();
  }

  std::unique_ptr<VerbsPort> port_;
  std::string netdev_;
  std::size_t slot_bytes_;
  TransportInfo info_;
  std::span<std::uint8_t> memory_;
  std::map<SourcePort, std::uint32_t> pool_;
  /// Without a pool, the source port picks one of these.
  std::vector<std::uint32_t> senders_;
  std::vector<std::uint32_t> unposted_;
  std::atomic<bool> is_lost_ = false;
  std::array<PostedSend, send_slot_count> sends_;
  std::vector<std::uint32_t> free_sends_;
  std::vector<Completion> completions_;

  std::mutex handles_mutex_;
  CacheClock::time_point next_refresh_;
  std::optional<std::uint32_t> gid_index_;
  std::map<HandleSpec, CachedHandle> handles_;
  std::map<IpAddress, CacheClock::time_point> unreachable_;
};

}  // namespace

std::unique_ptr<Transport> open_verbs_transport(std::unique_ptr<VerbsPort> port,
                                                const VerbsSettings& settings) {
  return std::make_unique<VerbsTransport>(std::move(port), settings);
}

std::size_t verbs_buffer_bytes(std::uint32_t max_payload_bytes) {
  return std::size_t{receive_slot_count + send_slot_count} * (grh_bytes + max_payload_bytes);
}

Steering steering_of_driver(std::string_view driver) {
  if (driver.starts_with("mlx5") || driver.starts_with("hns") || driver.starts_with("erdma"))
    return Steering::flow_label;
  return driver == "rxe" ? Steering::queue_pool : Steering::none;
}

}  // namespace fabricscope::hw
