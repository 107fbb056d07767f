#include <deque>
#include <map>
#include <thread>

#include "hw/agent/station.h"
#include "hw/ascend/npu_pinger.h"
#include "hw/host/parallel.h"

namespace fabricscope::hw {
namespace {

using NpuClock = std::chrono::steady_clock;

struct OpenNpu {
  OpenNpu(const MachineOptions& options, const Device& chosen, const PeerSpec& marking)
      : device(chosen), pinger(options.cann_folder, chosen, marking) {}

  bool is_on_link(const IpAddress& peer) const {
    const IpAddress& own = device.addresses.front().address;
    for (std::size_t at = 0; device.netmask && at < own.bytes.size(); ++at)
      if (((own.bytes[at] ^ peer.bytes[at]) & device.netmask->bytes[at]) != 0) return false;
    return device.netmask.has_value();
  }

  Device device;
  NpuPinger pinger;
  std::mutex tool_mutex;
  NpuClock::time_point next_trace;
  std::mutex counters_mutex;
  CounterTotals counters;
};

/// An NPU answers by itself, and counts nothing of what it answers.
class NpuStation : public Station {
 public:
  explicit NpuStation(const Machine& machine) : machine_(machine) {}

  void open(TransportKind /*kind*/, const Device& device, const PeerSpec& marking,
            rpc::Nic& out) override {
    within("an NPU's service_level", marking.service_level, 0, 7);
    const std::scoped_lock lock(mutex_);
    auto npu = std::ranges::find(npus_, device.number,
                                 [](const OpenNpu& one) { return one.device.number; });
    if (npu == npus_.end()) {
      npus_.emplace_back(machine_.options(), device, marking);
      npu = npus_.end() - 1;
    }
    out.set_handle(static_cast<std::uint32_t>(npu - npus_.begin()));
    out.set_address(npu->device.addresses.front().address.text());
    out.set_steering(name_of(Steering::requests));
    out.set_timestamps(name_of(Timestamps::npu));
    out.set_max_payload_bytes(rping::most_payload_bytes);
    out.set_trace_pause_ms(machine_.options().npu_trace_pause_ms);
  }

  void arm(const rpc::Arm& order, rpc::Response& response) override {
    for (int count = 0; count < order.trains_size(); ++count) response.add_tallies();
  }

  void collect(const rpc::Collect& order, rpc::Response& response) override {
    for (auto left = within("the train count", order.train_count(), 0, max_trains_per_request);
         left > 0; --left)
      response.add_tallies();
  }

  void fire(const rpc::Fire& order, rpc::Response& response) override {
    within("payload_bytes", std::max(order.payload_bytes(), order.contrast_payload_bytes()), 1,
           rping::most_payload_bytes);
    const auto end = NpuClock::now() + std::chrono::nanoseconds(order.spread_ns());
    for (int count = 0; count < order.trains_size(); ++count) response.add_tallies();
    for_each_npu(order.trains(), [&](OpenNpu& npu, const std::vector<int>& places) {
      fire_from(npu, order, places, response);
    });
    sleep_until(end);
  }

  void trace(const rpc::TraceFlows& order, const TraceSettings& settings,
             rpc::Response& response) override {
    for (int count = 0; count < order.flows_size(); ++count)
      response.add_traces()->set_unsupported(true);
    for_each_npu(order.flows(), [&](OpenNpu& npu, const std::vector<int>& places) {
      for (const int place : places) {
        const std::optional<PeerSpec> flow = spec_of(order.flows(place), order.marking());
        if (!flow) continue;
        const std::scoped_lock lock(npu.tool_mutex);
        sleep_until(npu.next_trace);
        const auto hops = machine_.hccn_tool().trace(npu.device, *flow, settings.max_hops);
        npu.next_trace =
            NpuClock::now() + std::chrono::milliseconds(machine_.options().npu_trace_pause_ms);
        write_trace(hops.value_or(Hops()), hops && npu.is_on_link(flow->peer),
                    *response.mutable_traces(place));
      }
    });
  }

  void read_counters(const rpc::ReadCounters& order, rpc::Response& response) override {
    for (int count = 0; count < order.nics_size(); ++count) response.add_counters();
    in_parallel(order.nics_size(), 16, [&](std::size_t index) {
      const auto place = static_cast<int>(index);
      OpenNpu& npu = npu_at(order.nics(place));
      const std::scoped_lock lock(npu.counters_mutex);
      write_counters(machine_.hccn_tool().counters(npu.device), npu.counters,
                     *response.mutable_counters(place));
    });
  }

  void stop() override { is_stopping_ = true; }

  rpc::AgentTotals totals() override {
    rpc::AgentTotals totals;
    totals.set_sent_count(sent_count_);
    return totals;
  }

 private:
  OpenNpu& npu_at(std::uint32_t handle) {
    const std::scoped_lock lock(mutex_);
    if (handle >= npus_.size()) throw InputError("the request names an NPU that is not open");
    return npus_[handle];
  }

  /// Calls `visit` for all NPUs at once, each with the places of its own trains.
  template <typename Trains, typename Visit>
  void for_each_npu(const Trains& trains, const Visit& visit) {
    std::map<std::uint32_t, std::vector<int>> shares;
    for (int place = 0; place < trains.size(); ++place)
      shares[trains[place].nic()].push_back(place);
    in_parallel(shares.size(), shares.size(), [&](std::size_t index) {
      const auto& [handle, places] = *std::next(shares.begin(), static_cast<std::ptrdiff_t>(index));
      visit(npu_at(handle), places);
    });
  }

  void sleep_until(NpuClock::time_point end) const {
    while (NpuClock::now() < end) {
      if (is_stopping_) throw RunError("the agent is stopping");
      std::this_thread::sleep_until(std::min(end, NpuClock::now() + std::chrono::milliseconds(50)));
    }
  }

  /// Each train becomes two: its packets of the usual size, and the others.
  void fire_from(OpenNpu& npu, const rpc::Fire& order, const std::vector<int>& places,
                 rpc::Response& response) {
    std::vector<NpuTrain> trains(2 * places.size());
    std::uint64_t packet_count = 1;
    for (std::size_t at = 0; at < places.size(); ++at) {
      const rpc::Train& train = order.trains(places[at]);
      const std::optional<PeerSpec> spec = spec_of(train, order.marking());
      response.mutable_tallies(places[at])->set_unsupported(!spec);
      if (!spec) continue;
      const std::uint32_t others =
          train.has_contrast() && order.contrast_payload_bytes() > 0 ? train.packet_count() / 2 : 0;
      trains[2 * at] = {*spec, order.payload_bytes(), train.packet_count() - others};
      trains[2 * at + 1] = {*spec, order.contrast_payload_bytes(), others};
      packet_count += train.packet_count();
    }
    using std::chrono::milliseconds;
    const std::chrono::nanoseconds timeout(order.timeout_ns());
    const milliseconds interval(std::max<std::uint64_t>(
        {1, 1000 / order.packets_per_second(), order.spread_ns() / 1'000'000 / packet_count}));
    npu.pinger.ping(trains,
                    {interval, std::max(std::chrono::ceil<milliseconds>(timeout), milliseconds(1)),
                     milliseconds(order.setup_ms())},
                    is_stopping_);
    for (std::size_t at = 0; at < places.size(); ++at)
      report(trains[2 * at], trains[2 * at + 1], timeout, *response.mutable_tallies(places[at]));
  }

  void report(NpuTrain& usual, const NpuTrain& others, std::chrono::nanoseconds timeout,
              rpc::Tally& tally) {
    const auto late_count = [&](const NpuTrain& train) {
      return static_cast<std::uint32_t>(std::ranges::count_if(
          train.times_ns, [&](double ns) { return ns > static_cast<double>(timeout.count()); }));
    };
    tally.set_request_count(usual.sent_count + others.sent_count);
    tally.set_late_count(late_count(usual) + late_count(others));
    tally.set_reply_count(usual.received_count + others.received_count - tally.late_count());
    write_times(usual.times_ns, others.times_ns, tally);
    sent_count_ += tally.request_count();
  }

  const Machine& machine_;
  std::mutex mutex_;
  /// By handle. None is ever closed, so references stay good.
  std::deque<OpenNpu> npus_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<std::uint64_t> sent_count_ = 0;
};

}  // namespace

std::unique_ptr<Station> make_npu_station(const Machine& machine) {
  return std::make_unique<NpuStation>(machine);
}

}  // namespace fabricscope::hw
