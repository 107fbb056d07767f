#include "topologies/import/hccl/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "model/basics/sort_unique.h"
#include "model/basics/text.h"
#include "model/graph/ip_address.h"

namespace fabricscope::hccl {
namespace {

constexpr std::size_t max_port_name_length = 32;
constexpr std::int64_t last_reserved_tcp_port = 1023;

std::optional<AddressValue> eid_value(std::string_view text) {
  AddressValue value{AddressType::eid};
  if (text.size() != 2 * value.bytes.size()) return std::nullopt;
  for (std::uint8_t& byte : value.bytes) {
    if (std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2)
      return std::nullopt;
    text.remove_prefix(2);
  }
  return value;
}

}  // namespace

bool holds(const Ports& ports, std::string_view port) {
  return std::binary_search(ports.begin(), ports.end(), port);
}

Ports common_ports(const Ports& left, const Ports& right) {
  Ports common;
  std::set_intersection(left.begin(), left.end(), right.begin(), right.end(),
                        std::back_inserter(common));
  return common;
}

std::optional<AddressValue> address_value(const std::string& text) {
  if (const auto eid = eid_value(text)) return eid;
  if (text == "0.0.0.0") return AddressValue{};
  const auto address = IpAddress::parse(text);
  if (!address) return std::nullopt;
  const bool is_dotted = text.find(':') == std::string::npos;
  return AddressValue{is_dotted ? AddressType::ipv4 : AddressType::ipv6, address->bytes};
}

std::optional<std::int64_t> whole_number(const JsonValue& json) {
  return json.is_number() || json.is_string() ? parse_integer(json.text()) : std::nullopt;
}

void check_status(const JsonValue& table) {
  constexpr std::array<std::string_view, 2> states{"completed", "initializing"};
  if (const auto status = table.find("status"); status && status->choice(states) != 0)
    status->fail("the rank table is still initializing; wait until its status is 'completed'");
}

Ports FieldReader::ports(const JsonValue& json) {
  Ports ports;
  for (const JsonValue& item : json.items()) {
    const std::string text = item.text();
    for (const std::string_view port : split(text, ',')) {
      if (trim(port).empty()) item.fail("a port's name is empty; remove it");
      ports.emplace_back(trim(port));
    }
    if (ports.back() != text)
      warnings_.add("port list", item,
                    fmt::format("HCCL would take {} for one port's name; write each port as a "
                                "string of its own, with no spaces",
                                quote(text)));
    else if (text.size() > max_port_name_length)
      warnings_.add("port length", item,
                    fmt::format("HCCL would refuse a port's name of more than {} characters",
                                max_port_name_length));
  }
  sort_unique(ports);
  return ports;
}

std::uint32_t FieldReader::number(const JsonValue& json, std::uint32_t high) {
  const std::uint32_t value = json.count(0, high);
  if (json.is_string())
    warnings_.add("quoted number", json, "HCCL would refuse a number in quotes; remove them");
  return value;
}

std::size_t FieldReader::choice(const JsonValue& json, std::span<const std::string_view> choices) {
  const auto exact = std::find(choices.begin(), choices.end(), json.string());
  if (exact != choices.end()) return static_cast<std::size_t>(exact - choices.begin());
  const std::size_t index = json.choice(choices);
  warnings_.add(
      "letter case", json,
      fmt::format("HCCL would refuse {}; write '{}'", quote(json.string()), choices[index]));
  return index;
}

std::optional<JsonValue> FieldReader::expected(const JsonValue& owner, std::string_view key) {
  auto member = owner.find(key);
  if (!member)
    warnings_.add(fmt::format("no {}", key), owner,
                  fmt::format("'{}' is missing, which HCCL would refuse; add it", key));
  return member;
}

void FieldReader::check_range(const JsonValue& owner, std::string_view key, std::int64_t low,
                              std::int64_t high) {
  const auto member = owner.find(key);
  if (!member) return;
  if (const auto value = whole_number(*member); !value || *value < low || *value > high)
    warnings_.add(
        key, *member,
        fmt::format("HCCL would refuse {}; give a whole number from {} to {}",
                    quote(member->is_string() ? member->string() : member->dump()), low, high));
}

void FieldReader::check_tcp_port(const JsonValue& owner, std::string_view key) {
  const auto member = owner.find(key);
  if (!member) return;
  check_range(owner, key, 1, 65535);
  if (const auto port = whole_number(*member); port > 0 && port <= last_reserved_tcp_port)
    warnings_.add("reserved port", *member,
                  fmt::format("port {} is reserved for the system; choose one above {}", *port,
                              last_reserved_tcp_port));
}

void FieldReader::check_length(const JsonValue& owner, std::string_view key, std::size_t low,
                               std::size_t high) {
  const auto member = owner.find(key);
  if (!member) return;
  if (const std::size_t length = member->text().size(); length < low || length > high)
    warnings_.add(key, *member,
                  fmt::format("HCCL would refuse a name of {}; give it {} to {}",
                              count_of(length, "character"), low, high));
}

void FieldReader::check_count(const JsonValue& owner, std::string_view key, std::size_t actual) {
  const auto stated = owner.find(key);
  if (!stated) return;
  const auto count = whole_number(*stated);
  if (count != static_cast<std::int64_t>(actual))
    warnings_.add(
        key, *stated,
        fmt::format("says {} but the list holds {}, which HCCL would refuse; using the list",
                    count ? std::to_string(*count) : quote(stated->dump()), actual));
}

void FieldReader::check_version(const JsonValue& file, std::span<const std::string_view> known) {
  const auto version = expected(file, "version");
  if (version && (!version->is_string() ||
                  std::find(known.begin(), known.end(), version->string()) == known.end()))
    warnings_.add("version", *version,
                  fmt::format("HCCL would refuse {} in a file with these keys; write \"{}\"",
                              quote(version->is_string() ? version->string() : version->dump()),
                              known.front()));
}

void FieldReader::check_rank_ids(const JsonValue& table, std::span<const std::uint32_t> ids) {
  for (std::uint32_t id = 0; id < ids.size(); ++id) {
    if (ids[id] == id) continue;
    warnings_.add("rank gap", table,
                  fmt::format("the rank ids are not 0 to {}, which HCCL would refuse: no rank has "
                              "rank_id {}, and the next is {}",
                              ids.size() - 1, id, ids[id]));
    return;
  }
}

}  // namespace fabricscope::hccl
