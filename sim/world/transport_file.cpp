#include "sim/world/transport_file.h"

#include <fmt/core.h>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr std::array<std::string_view, 2> recovery_names{"go-back-n", "selective"};
constexpr std::uint64_t most_buffer_bytes = std::uint64_t{1} << 30;

/// The keys of one object, each of which leaves its target alone where it is absent.
struct Keys {
  const JsonValue& json;

  template <typename Target>
  void bytes(std::string_view key, Target& target, std::uint64_t least) const {
    const auto value = json.find(key);
    if (!value) return;
    const std::uint64_t size_bytes = value->size_bytes();
    if (size_bytes < least || size_bytes > most_buffer_bytes)
      value->fail(
          fmt::format("must be from {} to {}", format_size(least), format_size(most_buffer_bytes)));
    target = size_bytes;
  }
  template <typename Target>
  void time(std::string_view key, Target& target, double unit_ns, double low, double high) const {
    if (const auto value = json.find(key)) target = from_ns(value->number(low, high) * unit_ns);
  }
  void number(std::string_view key, double& target, double low, double high,
              double unit = 1) const {
    if (const auto value = json.find(key)) target = value->number(low, high) * unit;
  }
  void count(std::string_view key, std::uint32_t& target, std::uint32_t low,
             std::uint32_t high) const {
    if (const auto value = json.find(key)) target = value->count(low, high);
  }
  void flag(std::string_view key, bool& target) const {
    if (const auto value = json.find(key)) target = value->boolean();
  }
  /// `false`, `true`, or an object of settings.
  template <typename Part>
  void part(std::string_view key, std::optional<Part>& target,
            void (*read)(const JsonValue&, Part&)) const {
    const auto value = json.find(key);
    if (!value) return;
    if (!value->is_object() && !value->boolean()) return target.reset();
    Part settings = target.value_or(Part());
    if (value->is_object()) read(*value, settings);
    target = settings;
  }
  /// For a key that the other settings would leave without effect.
  void refuse_if(bool is_idle, std::string_view key, std::string_view cause) const {
    if (const auto value = json.find(key); value && is_idle) value->fail(cause);
  }
};

void read_ecn(const JsonValue& json, EcnRamp& ecn) {
  json.allow_keys({"min_bytes", "max_bytes", "max_probability"});
  const Keys keys{json};
  keys.bytes("min_bytes", ecn.min_bytes, 0);
  keys.bytes("max_bytes", ecn.max_bytes, 0);
  keys.number("max_probability", ecn.max_probability, 0, 1);
  if (ecn.min_bytes > ecn.max_bytes)
    json.fail(fmt::format("min_bytes is {}, above the max_bytes of {}; set both",
                          format_size(ecn.min_bytes), format_size(ecn.max_bytes)));
}

void read_dcqcn(const JsonValue& json, DcqcnSettings& dcqcn) {
  json.allow_keys({"gain", "alpha_period_us", "cut_gap_us", "cnp_gap_us", "increase_period_us",
                   "fast_recovery_count", "additive_mbps", "hyper_mbps", "min_rate_mbps",
                   "clamp_target"});
  const Keys keys{json};
  keys.number("gain", dcqcn.gain, 1e-6, 1);
  keys.time("alpha_period_us", dcqcn.alpha_period, 1e3, 0.1, 1e6);
  keys.time("cut_gap_us", dcqcn.cut_gap, 1e3, 0, 1e6);
  keys.time("cnp_gap_us", dcqcn.cnp_gap, 1e3, 0, 1e6);
  keys.time("increase_period_us", dcqcn.increase_period, 1e3, 1, 1e6);
  keys.count("fast_recovery_count", dcqcn.fast_recovery_count, 0, 1000);
  keys.number("additive_mbps", dcqcn.additive_gbps, 0, 1e7, 1e-3);
  keys.number("hyper_mbps", dcqcn.hyper_gbps, 0, 1e7, 1e-3);
  keys.number("min_rate_mbps", dcqcn.min_rate_gbps, 1, 1e7, 1e-3);
  keys.flag("clamp_target", dcqcn.clamps_target);
}

void read_switches(const Keys& keys, Transport& transport) {
  keys.bytes("buffer_bytes", transport.buffer_bytes, 1024);
  if (keys.json.find("buffer_bytes")) transport.port_buffer_bytes.reset();
  keys.bytes("port_buffer_bytes", transport.port_buffer_bytes, 1024);
  keys.flag("pfc", transport.has_pfc);
  keys.number("pfc_alpha", transport.alpha, 1e-4, 1024);
  keys.bytes("headroom_bytes", transport.headroom_bytes, 0);
  keys.time("pause_response_ns", transport.pause_response, 1, 0, 1e6);
  keys.part("ecn", transport.ecn, read_ecn);
  for (const std::string_view key : {"buffer_bytes", "pfc_alpha"})
    keys.refuse_if(transport.port_buffer_bytes.has_value(), key,
                   "concerns a shared buffer, which port_buffer_bytes replaces; remove one");
  for (const std::string_view key : {"headroom_bytes", "pause_response_ns"})
    keys.refuse_if(!transport.has_pfc, key, "has no effect without PFC; remove it, or set pfc");
}

void read_nics(const Keys& keys, Transport& transport) {
  keys.part("dcqcn", transport.dcqcn, read_dcqcn);
  if (transport.dcqcn && !transport.ecn)
    keys.json.at(keys.json.find("ecn") ? "ecn" : "dcqcn")
        .fail("DCQCN needs ECN marks; turn both on, or both off");
  if (const auto name = keys.json.find("recovery"))
    transport.recovery = static_cast<Recovery>(name->choice(recovery_names));
  keys.flag("reordering", transport.takes_reordering);
  keys.count("ack_frame_count", transport.ack_frame_count, 1, 4096);
  keys.bytes("window_bytes", transport.window_bytes, 1);
  keys.time("ack_timeout_ms", transport.ack_timeout, 1e6, 0.001, 1e7);
  keys.time("early_timeout_ms", transport.early_timeout, 1e6, 0.001, 1e7);
  if (transport.first_timeout() > transport.ack_timeout) {
    keys.refuse_if(true, "early_timeout_ms", "must not be above ack_timeout_ms");
    transport.early_timeout.reset();
  }
  keys.count("retry_count", transport.retry_count, 0, 1000);
}

}  // namespace

Transport read_transport(const JsonValue& json) {
  json.check_format("fabricscope.transport");
  json.allow_keys({"format", "version", "preset", "buffer_bytes", "port_buffer_bytes", "pfc",
                   "pfc_alpha", "headroom_bytes", "pause_response_ns", "ecn", "dcqcn", "recovery",
                   "reordering", "ack_frame_count", "window_bytes", "ack_timeout_ms",
                   "early_timeout_ms", "retry_count"});
  const auto preset = json.find("preset");
  Transport transport = transport_preset(transport_preset_names.at(
                                             preset ? preset->choice(transport_preset_names) : 0))
                            .value();
  transport.name = json.file_name();
  read_switches({json}, transport);
  read_nics({json}, transport);
  return transport;
}

Transport load_transport(const std::string& name, const std::string& path) {
  if (const auto preset = transport_preset(to_lower(name))) return *preset;
  if (!path_exists(path))
    throw InputError(fmt::format("the transport {} is neither a file nor a preset; {}", quote(path),
                                 suggest(name, transport_preset_names)));
  Transport transport = read_transport(JsonValue::read(path));
  transport.name = name;
  return transport;
}

}  // namespace fabricscope
