#include "hw/control/relay.h"

#include <fmt/core.h>

#include <future>
#include <unordered_map>

namespace fabricscope::hw {

std::vector<rpc::Response> deliver(Dialer& dialer, std::vector<rpc::Delivery> deliveries,
                                   std::chrono::milliseconds deadline) {
  std::vector<AgentCall> calls;
  std::unordered_map<std::string, std::size_t> call_of_target;
  std::vector<std::pair<std::size_t, int>> places;
  for (rpc::Delivery& delivery : deliveries) {
    const auto [entry, is_new] = call_of_target.try_emplace(delivery.route(0), calls.size());
    if (is_new) calls.push_back({.target = delivery.route(0)});
    Envelope& envelope = calls[entry->second].envelope;
    envelope.set_protocol_version(protocol_version);
    envelope.set_deadline_ms(static_cast<std::uint32_t>(deadline.count()));
    places.emplace_back(entry->second, envelope.deliveries_size());
    delivery.mutable_route()->DeleteSubrange(0, 1);
    *envelope.add_deliveries() = std::move(delivery);
  }
  dialer.call(calls);
  std::vector<rpc::Response> responses(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto [index, place] = places[i];
    AgentCall& call = calls[index];
    if (call.error.empty() && place >= call.answers.responses_size()) call.error = "short answer";
    if (call.error.empty())
      responses[i] = std::move(*call.answers.mutable_responses(place));
    else if (call.envelope.deliveries(place).route().empty())
      responses[i].set_error(call.error);
    else
      responses[i].set_error(fmt::format("relay {}: {}", call.target, call.error));
  }
  return responses;
}

rpc::Answers serve_envelope(const Envelope& envelope, Agent& agent, Dialer* onward) {
  rpc::Answers answers;
  std::vector<rpc::Delivery> passing;
  std::vector<rpc::Response*> passing_responses;
  std::vector<std::pair<const rpc::Request*, rpc::Response*>> own;
  for (const rpc::Delivery& delivery : envelope.deliveries()) {
    rpc::Response* response = answers.add_responses();
    if (envelope.protocol_version() != protocol_version) {
      response->set_error(fmt::format(
          "the agent speaks protocol {} and its caller {}; run `fabricscope cluster deploy`",
          protocol_version, envelope.protocol_version()));
    } else if (delivery.route().empty()) {
      own.emplace_back(&delivery.request(), response);
    } else if (!onward) {
      response->set_error("an agent on the way is no relay; start it with --relay");
    } else {
      passing.push_back(delivery);
      passing_responses.push_back(response);
    }
  }
  std::future<std::vector<rpc::Response>> passed;
  if (!passing.empty()) {
    const std::chrono::milliseconds deadline(envelope.deadline_ms());
    passed = std::async(std::launch::async, deliver, std::ref(*onward), std::move(passing),
                        std::max(deadline - relay_margin, deadline / 2));
  }
  for (const auto& [request, response] : own) *response = agent.serve(*request);
  if (!passed.valid()) return answers;
  std::vector<rpc::Response> responses = passed.get();
  for (std::size_t i = 0; i < responses.size(); ++i)
    *passing_responses[i] = std::move(responses[i]);
  return answers;
}

}  // namespace fabricscope::hw
