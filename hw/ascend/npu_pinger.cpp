#include "hw/ascend/npu_pinger.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <set>
#include <thread>

#include "hw/host/shared_library.h"

namespace fabricscope::hw {
namespace {

using PingClock = std::chrono::steady_clock;

constexpr std::uint32_t record_count = 1024;
constexpr std::uint32_t announced_npu_count = 1024;
constexpr std::chrono::milliseconds connect_timeout(1000);
constexpr std::chrono::milliseconds result_poll(2);
/// Beyond twice the time that its packets need, a task counts as hung.
constexpr std::chrono::seconds task_allowance(5);

void require_success(rping::Status status, const char* call) {
  if (status != rping::Status::success)
    throw RunError(
        fmt::format("{} failed with {}; CANN's log has the cause", call, static_cast<int>(status)));
}

std::optional<double> round_trip_ns(const rping::Record& record) {
  const auto us = [&](std::size_t from, std::size_t to) {
    const auto &start = record.stamps[from], &end = record.stamps[to];
    return static_cast<std::int64_t>((end.seconds - start.seconds) * 1'000'000 + end.microseconds -
                                     start.microseconds);
  };
  if (record.stamps[0].seconds == 0 || record.stamps[3].seconds == 0) return std::nullopt;
  return 1e3 * static_cast<double>(std::max<std::int64_t>(us(0, 3) - us(1, 2), 1));
}

}  // namespace

struct NpuPinger::Library {
  explicit Library(const std::string& folder)
      : runtime(folder + "libascendcl.so", remedy), hcomm(folder + "libhcomm.so", remedy) {}

  static constexpr const char* remedy =
      "install CANN, and put its lib64 and the driver's on the agent's LD_LIBRARY_PATH";
  SharedLibrary runtime;
  SharedLibrary hcomm;
  rping::LogicalId* logical_id = runtime.function<rping::LogicalId>("aclrtGetLogicDevIdByPhyDevId");
  rping::SetDevice* set_device = runtime.function<rping::SetDevice>("aclrtSetDevice");
  rping::Init* init = hcomm.function<rping::Init>("HccnRpingInit");
  rping::Deinit* deinit = hcomm.function<rping::Deinit>("HccnRpingDeinit");
  rping::AddTargets* add = hcomm.function<rping::AddTargets>("HccnRpingAddTargetWithCfg");
  rping::RemoveTargets* remove = hcomm.function<rping::RemoveTargets>("HccnRpingRemoveTarget");
  rping::Start* start = hcomm.function<rping::Start>("HccnRpingBatchPingStart");
  rping::Stop* stop = hcomm.function<rping::Stop>("HccnRpingBatchPingStop");
  rping::GetResults* results = hcomm.function<rping::GetResults>("HccnRpingGetResult");
  rping::GetRecords* records = hcomm.function<rping::GetRecords>("HccnRpingGetPayload");
};

/// Trains of one length to different peers, which are the library's targets while this lives.
class NpuPinger::Wave {
 public:
  explicit Wave(NpuPinger& pinger) : pinger_(pinger), library_(*pinger.library_) {}
  Wave(const Wave&) = delete;
  Wave& operator=(const Wave&) = delete;
  ~Wave() {
    if (targets_.empty()) return;
    if (is_running_) library_.stop(pinger_.context_);
    library_.remove(pinger_.context_, size(), targets_.data());
  }

  bool has_room_for(const NpuTrain& train) const {
    return size() < rping::most_targets_per_call &&
           std::ranges::all_of(trains_, [&](const NpuTrain* other) {
             return other->peer.peer != train.peer.peer &&
                    other->packet_count == train.packet_count;
           });
  }

  /// One at a time, since a call ends at the first peer that does not answer.
  bool add(NpuTrain& train) {
    const std::string& name = names_.emplace_back(train.peer.peer.text());
    rping::Target target{.source_port = train.peer.source_port,
                         .service_level = train.peer.service_level,
                         .traffic_class = train.peer.traffic_class,
                         .payload_bytes = train.payload_bytes,
                         .source = pinger_.address_.c_str(),
                         .destination = name.c_str()};
    rping::AddingOptions options{static_cast<std::uint32_t>(connect_timeout.count())};
    if (library_.add(pinger_.context_, 1, &target, &options) != rping::Status::success)
      return false;
    targets_.push_back(target);
    trains_.push_back(&train);
    return true;
  }

  void send(const NpuPace& pace, const std::atomic<bool>& is_stopping) {
    for (std::uint32_t left = trains_.empty() ? 0 : trains_[0]->packet_count; left > 0;) {
      const std::uint32_t count = std::min(left, (record_count - 1) / size());
      require_success(
          library_.start(pinger_.context_, count, static_cast<std::uint32_t>(pace.interval.count()),
                         static_cast<std::uint32_t>(pace.timeout.count())),
          "HccnRpingBatchPingStart");
      is_running_ = true;
      await_results(count * size() * pace.interval, pace.timeout, is_stopping);
      read_times();
      is_running_ = false;
      require_success(library_.stop(pinger_.context_), "HccnRpingBatchPingStop");
      left -= count;
    }
  }

 private:
  std::uint32_t size() const { return static_cast<std::uint32_t>(targets_.size()); }

  void await_results(PingClock::duration sending, PingClock::duration timeout,
                     const std::atomic<bool>& is_stopping) {
    std::vector<rping::Result> results(size());
    const auto is_whole = [](const rping::Result& one) {
      return one.received_count >= one.sent_count;
    };
    const auto hung_at = PingClock::now() + 2 * sending + task_allowance;
    for (auto overdue_at = PingClock::time_point::max();;
         std::this_thread::sleep_for(result_poll)) {
      if (is_stopping) throw RunError("the agent is stopping");
      const auto now = PingClock::now();
      const rping::Status status =
          library_.results(pinger_.context_, size(), targets_.data(), results.data());
      if (status == rping::Status::again && now < hung_at) continue;
      require_success(status, "HccnRpingGetResult");
      overdue_at = std::min(overdue_at, now + timeout);
      if (now >= overdue_at || std::ranges::all_of(results, is_whole)) break;
    }
    for (std::size_t at = 0; at < results.size(); ++at) {
      if (results[at].state != rping::Result::valid) continue;
      trains_[at]->sent_count += results[at].sent_count;
      trains_[at]->received_count += std::min(results[at].received_count, results[at].sent_count);
    }
  }

  void read_times() {
    void* records = nullptr;
    std::uint32_t size_bytes = 0;
    require_success(library_.records(pinger_.context_, &records, &size_bytes),
                    "HccnRpingGetPayload");
    for (std::size_t offset = 0; records && offset + rping::record_bytes <= size_bytes;
         offset += rping::record_bytes) {
      rping::Record record;
      std::memcpy(&record, static_cast<const char*>(records) + offset, sizeof record);
      const std::optional<double> time_ns = round_trip_ns(record);
      if (!time_ns) continue;
      record.destination.back() = 0;
      const auto peer = IpAddress::parse(record.destination.data());
      for (NpuTrain* train : trains_)
        if (train->peer.peer == peer && train->times_ns.size() < train->received_count)
          train->times_ns.push_back(*time_ns);
    }
  }

  NpuPinger& pinger_;
  const Library& library_;
  /// The targets point into these.
  std::list<std::string> names_;
  std::vector<rping::Target> targets_;
  std::vector<NpuTrain*> trains_;
  bool is_running_ = false;
};

NpuPinger::NpuPinger(const std::string& folder, const Device& device, const PeerSpec& replies)
    : library_(std::make_unique<Library>(folder.empty() ? "" : folder + "/")),
      address_(device.addresses.at(0).address.text()) {
  if (library_->logical_id(static_cast<std::int32_t>(device.number), &logical_id_) != 0)
    throw RunError("CANN does not show this NPU to the agent; pass it into any container");
  enter();
  rping::Settings settings{.npu_count = announced_npu_count,
                           .buffer_bytes = record_count * rping::record_bytes,
                           .service_level = replies.service_level,
                           .traffic_class = replies.traffic_class,
                           .address = address_.c_str()};
  require_success(library_->init(logical_id_, &settings, &context_), "HccnRpingInit");
}

NpuPinger::~NpuPinger() {
  library_->set_device(logical_id_);
  library_->deinit(context_);
}

/// Every call checks the calling thread's device.
void NpuPinger::enter() const {
  if (const int code = library_->set_device(logical_id_))
    throw RunError(fmt::format("aclrtSetDevice failed with {}", code));
}

void NpuPinger::ping(std::span<NpuTrain> trains, const NpuPace& pace,
                     const std::atomic<bool>& is_stopping) {
  const std::scoped_lock lock(mutex_);
  enter();
  std::list<NpuTrain*> waiting;
  for (NpuTrain& train : trains)
    if (train.packet_count > 0) waiting.push_back(&train);
  std::set<IpAddress> unreachable;
  PingClock::duration wasted{};
  while (!waiting.empty() && wasted <= pace.setup) {
    Wave wave(*this);
    waiting.remove_if([&](NpuTrain* train) {
      if (wasted > pace.setup || unreachable.contains(train->peer.peer)) return true;
      if (!wave.has_room_for(*train)) return false;
      if (const auto start = PingClock::now(); !wave.add(*train)) {
        unreachable.insert(train->peer.peer);
        wasted += PingClock::now() - start;
      }
      return true;
    });
    wave.send(pace, is_stopping);
  }
}

}  // namespace fabricscope::hw
