#include "sim/faults/fault_parameter.h"

#include <array>
#include <cmath>

namespace fabricscope {
namespace {

template <typename... Kinds>
constexpr unsigned kind_bits(Kinds... kinds) {
  return (0U | ... | (1U << static_cast<int>(kinds)));
}

std::chrono::nanoseconds from_ms(double ms) {
  return std::chrono::nanoseconds(std::llround(ms * 1e6));
}

constexpr double hour_ms = 3.6e6;

}  // namespace

double FaultParameter::read(const JsonValue& json) const {
  if (!key.ends_with("_count")) return json.number(low, high);
  return json.count(static_cast<std::uint32_t>(low), static_cast<std::uint32_t>(high));
}

std::span<const FaultParameter> fault_parameters() {
  using enum FaultKind;
  constexpr unsigned lossy = kind_bits(link_loss, switch_loss, endpoint_loss);
  static constexpr std::array<FaultParameter, 11> parameters{{
      {"loss_rate", lossy, lossy, 0, 1, [](Fault& f, double x) { f.loss_rate = x; },
       [](const Fault& f) { return f.loss_rate; }},
      {"extra_delay_ns", kind_bits(link_delay, host_slow), kind_bits(link_delay, host_slow), 0,
       1e10, [](Fault& f, double x) { f.extra_delay = from_ns(x); },
       [](const Fault& f) { return to_ns(f.extra_delay); }},
      {"rate_fraction", kind_bits(link_degrade), 0, 0.001, 0.999,
       [](Fault& f, double x) { f.rate_fraction = x; },
       [](const Fault& f) { return f.rate_fraction; }},
      {"flow_fraction", kind_bits(blackhole), 0, 0, 1,
       [](Fault& f, double x) { f.flow_fraction = x; },
       [](const Fault& f) { return f.flow_fraction; }},
      {"pause_fraction", kind_bits(pfc_storm), 0, 0, 0.999,
       [](Fault& f, double x) { f.pause_fraction = x; },
       [](const Fault& f) { return f.pause_fraction; }},
      {"flow_count", kind_bits(congestion), 0, 2, 1024,
       [](Fault& f, double x) { f.flow_count = static_cast<std::uint32_t>(std::lround(x)); },
       [](const Fault& f) { return static_cast<double>(f.flow_count); }},
      {"burst_ms", kind_bits(link_loss), 0, 0.001, hour_ms,
       [](Fault& f, double x) { f.burst = from_ms(x); }},
      {"down_ms", kind_bits(link_flap), 0, 1, hour_ms,
       [](Fault& f, double x) { f.down_time = from_ms(x); }},
      {"up_ms", kind_bits(link_flap), 0, 1, hour_ms,
       [](Fault& f, double x) { f.up_time = from_ms(x); }},
      {"reconvergence_ms", kind_bits(link_down, link_flap, switch_down), 0, 0, hour_ms,
       [](Fault& f, double x) { f.reconvergence = from_ms(x); }},
      {"offset_ms", ~0U, 0, 0, hour_ms, [](Fault& f, double x) { f.offset = from_ms(x); }},
  }};
  return parameters;
}

const FaultParameter* severity_parameter(FaultKind kind) {
  for (const FaultParameter& parameter : fault_parameters())
    if (parameter.severity != nullptr && parameter.is_taken_by(kind)) return &parameter;
  return nullptr;
}

}  // namespace fabricscope
