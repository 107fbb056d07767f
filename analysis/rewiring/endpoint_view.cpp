#include "analysis/rewiring/endpoint_view.h"

#include <unordered_map>

namespace fabricscope {

EndpointView::EndpointView(ProbeBackend& inner, std::vector<EndpointInfo> chosen, Tap tap)
    : inner_(inner), chosen_(std::move(chosen)), tap_(std::move(tap)) {
  refresh();
}

void EndpointView::refresh() {
  std::unordered_map<std::string, std::uint32_t> by_name;
  for (std::uint32_t place = 0; place < chosen_.size(); ++place)
    by_name[chosen_[place].name] = place;
  std::vector<EndpointInfo> all = inner_.endpoints();
  inner_places_.assign(chosen_.size(), std::nullopt);
  own_places_.assign(all.size(), std::nullopt);
  for (std::uint32_t place = 0; place < all.size(); ++place) {
    const auto own = by_name.find(all[place].name);
    if (own == by_name.end()) continue;
    inner_places_[own->second] = place;
    own_places_[place] = own->second;
    chosen_[own->second] = std::move(all[place]);
  }
}

std::vector<EndpointInfo> EndpointView::endpoints() {
  refresh();
  return chosen_;
}

template <typename Request, typename Send>
auto EndpointView::pass_on(std::span<const Request> requests, const Send& send) {
  std::vector<Request> passed;
  std::vector<std::size_t> owners;
  decltype(send(passed)) results(requests.size());
  for (std::size_t at = 0; at < requests.size(); ++at) {
    Request request = requests[at];
    const auto src = inner_places_.at(request.src.endpoint);
    const auto dst = inner_places_.at(request.dst.endpoint);
    if (!src || !dst) {
      results[at].status = src ? ProbeStatus::destination_down : ProbeStatus::source_down;
      continue;
    }
    request.src.endpoint = *src;
    request.dst.endpoint = *dst;
    passed.push_back(request);
    owners.push_back(at);
  }
  if (passed.empty()) return results;
  auto answers = send(passed);
  for (std::size_t at = 0; at < owners.size(); ++at)
    results[owners[at]] = std::move(answers.at(at));
  return results;
}

std::vector<Trace> EndpointView::trace(std::span<const TraceRequest> requests) {
  std::vector<Trace> traces =
      pass_on(requests, [&](const auto& passed) { return inner_.trace(passed); });
  for (std::size_t at = 0; at < traces.size(); ++at)
    if (traces[at].status == ProbeStatus::ok)
      tap_(chosen_[requests[at].src.endpoint].name, chosen_[requests[at].dst.endpoint].name,
           traces[at]);
  return traces;
}

std::vector<ProbeResult> EndpointView::run(std::span<const Probe> probes,
                                           const BatchTiming& timing) {
  return pass_on(probes, [&](const auto& passed) { return inner_.run(passed, timing); });
}

std::vector<CounterSample> EndpointView::read_counters() {
  std::vector<CounterSample> samples;
  for (CounterSample& sample : inner_.read_counters()) {
    if (sample.switch_name.empty()) {
      const auto own =
          sample.endpoint < own_places_.size() ? own_places_[sample.endpoint] : std::nullopt;
      if (!own) continue;
      sample.endpoint = *own;
    }
    samples.push_back(std::move(sample));
  }
  return samples;
}

}  // namespace fabricscope
