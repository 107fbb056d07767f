#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "hw/agent/responder.h"
#include "hw/agent/volley.h"
#include "model/basics/descriptor.h"

namespace fabricscope::hw {

/// The one thread that sends and answers on all of a host's NICs. It sleeps while no batch is under
/// way. Its methods are safe from any thread.
class PacketLoop {
 public:
  explicit PacketLoop(std::uint32_t max_replies_per_second);
  ~PacketLoop();
  PacketLoop(const PacketLoop&) = delete;
  PacketLoop& operator=(const PacketLoop&) = delete;

  void watch(std::shared_ptr<Transport> nic);
  void unwatch(const Transport& nic);
  void arm(const rpc::Arm& order, std::vector<ReadyTrain> trains, rpc::Response& response);
  /// Returns when the batch is over.
  void fire(const rpc::Fire& order, std::vector<ReadyTrain> trains, rpc::Response& response);
  void collect(std::uint64_t token, rpc::Response& response);
  rpc::AgentTotals totals();
  /// Makes every `fire` throw, now and later.
  void stop();

 private:
  class Listener;

  void run();
  void wake();
  void wake_at(std::optional<AgentClock::time_point> moment);
  void listen(Transport& nic);
  void note(const Disturbance& disturbance);
  void note_lateness();
  void advance();
  void require_room(bool is_token_new) const;

  Descriptor poller_;
  /// Readable from `due_` on. The poller's own timeout would round to whole milliseconds.
  Descriptor alarm_;
  std::mutex mutex_;
  std::condition_variable volley_finished_;
  bool is_stopping_ = false;
  std::vector<std::shared_ptr<Transport>> nics_;
  RateCap reply_cap_;
  std::map<std::uint64_t, Responder> responders_;
  /// Each belongs to the thread that waits for it in `fire`.
  std::map<std::uint64_t, Volley*> volleys_;
  /// When the thread should be awake at the latest. Nothing while it has no work.
  std::optional<AgentClock::time_point> due_;
  rpc::AgentTotals totals_;
  std::thread thread_;
};

}  // namespace fabricscope::hw
