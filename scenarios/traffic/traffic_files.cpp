#include "scenarios/traffic/traffic_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "model/basics/text.h"
#include "model/io/run_id.h"
#include "scenarios/loaded_fabric.h"
#include "scenarios/traffic/timeline.h"
#include "sim/traffic/frame_forecast.h"
#include "sim/traffic/frame_text.h"

namespace fabricscope {
namespace {

/// About twenty seconds.
constexpr double replayed_hop_limit = 2e8;
constexpr int replay_sample_count = 200;
/// The busiest links are followed, and those with the longest queues and pauses are kept.
constexpr std::size_t followed_link_limit = 8192;
constexpr std::size_t kept_link_count = 32;

struct QueueTrace {
  std::string note;
  std::optional<Duration> interval;
  std::vector<PortSample> samples;
};

/// The links with the highest values above zero.
template <typename Value>
std::vector<LinkId> leading_links(const std::vector<Value>& values, std::size_t count) {
  std::vector<LinkId> links(values.size());
  std::iota(links.begin(), links.end(), 0);
  std::erase_if(links, [&](LinkId link) { return values[link] == Value(); });
  std::ranges::stable_sort(links, std::greater{}, [&](LinkId link) { return values[link]; });
  links.resize(std::min(links.size(), count));
  std::ranges::sort(links);
  return links;
}

void keep_notable(std::vector<PortSample>& samples, std::uint32_t link_count) {
  std::vector<double> peak_bytes(link_count);
  std::vector<double> paused(link_count);
  for (const PortSample& sample : samples) {
    const LinkId link = link_of(sample.arc);
    peak_bytes[link] = std::max(peak_bytes[link], static_cast<double>(sample.queued_bytes));
    paused[link] += sample.paused_fraction;
  }
  std::set<LinkId> kept;
  for (const auto* values : {&peak_bytes, &paused})
    std::ranges::copy(leading_links(*values, kept_link_count), std::inserter(kept, kept.end()));
  std::erase_if(samples,
                [&](const PortSample& sample) { return !kept.contains(link_of(sample.arc)); });
}

QueueTrace trace_queues(TrafficOptions options, const TimedTraffic& timed) {
  if (options.network.model != ModelKind::frame)
    return {"Flows have no queues. Add --model frame to see queues and pauses over time."};
  if (!options.tracing.links.empty())
    return {"These are the links that --trace-link names.", options.tracing.interval,
            timed.result.port_samples};
  options.network.tolerance = 0;
  if (!timed.result.completion ||
      forecast_hop_count(timed.fabric, timed.program, options.network) > replayed_hop_limit)
    return {
        "Following the queues means playing every frame, which may take long here. To do so, name "
        "links with --trace-link."};
  options.records_flows = false;
  options.tracing = {leading_links(timed.result.link_busy_times, followed_link_limit),
                     std::chrono::ceil<std::chrono::nanoseconds>(
                         *timed.result.completion / replay_sample_count + Duration(1))};
  TrafficResult again = simulate_traffic(timed.fabric, timed.program, options);
  keep_notable(again.port_samples, timed.fabric.topology->link_count());
  return {fmt::format("From a second play that skipped nothing{}. It kept up to {} links each for "
                      "their queues and for their pauses.",
                      again.completion ? ", and took " + format_duration(*again.completion) : "",
                      kept_link_count),
          options.tracing.interval, std::move(again.port_samples)};
}

std::string traffic_name(const TrafficRequest& request, const TimedTraffic& timed) {
  if (!request.pattern) return request.flows_file.value_or(join(request.workload_files, ", "));
  const std::uint64_t size_bytes =
      timed.sweep.empty() ? request.size_bytes.value_or(0) : timed.sweep.back().size_bytes;
  return fmt::format("{} of {}", name_of(*request.pattern), format_size(size_bytes));
}

}  // namespace

std::vector<std::string> traffic_file_names() {
  return {"traffic.json", "traffic_fabric.json", "queues.csv"};
}

std::vector<ResultFile> traffic_files(const std::string& fabric_name, const TrafficStudy& study,
                                      const TimedTraffic& timed) {
  const Topology& topology = *timed.fabric.topology;
  const QueueTrace queues = trace_queues(study.options, timed);
  std::string traffic = json_object([&](JsonWriter& json) {
    timed.write_members(json);
    json.field("fabric", fabric_name);
    json.field("traffic", traffic_name(study.request, timed));
    json.field("seed", study.request.seed);
    write_timeline(json.key("timeline"), timed.report());
    json.key("queues").object([&] {
      json.field("note", queues.note);
      json.field("interval_ns", queues.interval);
      json.field("end_ns", queues.samples.empty()
                               ? Duration()
                               : std::max(queues.samples.back().time, last_moment(timed.result)));
    });
  });
  std::vector<double> utilization;
  if (const auto completion = timed.result.completion; completion > Duration())
    for (const Duration busy : timed.result.link_busy_times)
      utilization.push_back(
          std::min(1.0, std::ceil(1e4 * to_ns(busy) / to_ns(completion.value_or(busy))) / 1e4));
  std::string fabric = loaded_fabric_json("fabricscope.traffic_fabric", topology, utilization);
  RunResultFiles results{make_run_id({traffic, fabric})};
  results.add_json("traffic.json", std::move(traffic));
  results.add_json("traffic_fabric.json", std::move(fabric));
  results.files.push_back(
      {"queues.csv", csv_with_run_id(port_samples_csv(queues.samples, topology), results.run_id)});
  return std::move(results.files);
}

}  // namespace fabricscope
