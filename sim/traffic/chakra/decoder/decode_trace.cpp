#include <chakra_trace.pb.h>
#include <fmt/core.h>
#include <google/protobuf/io/coded_stream.h>

#include <algorithm>

#include "model/basics/error.h"
#include "sim/traffic/chakra/trace.h"
#include "sim/traffic/patterns/pattern.h"

namespace fabricscope::chakra {
namespace {

/// The schema's NodeType.
constexpr int send_type = 5;
constexpr int receive_type = 6;
constexpr int collective_type = 7;
/// Storage and data loading follow, which only take time.
constexpr int last_type = 9;

const wire::Attribute* find_attribute(const wire::Record& record, std::string_view name) {
  for (const wire::Attribute& attribute : record.attributes())
    if (attribute.name() == name) return &attribute;
  return nullptr;
}

/// All members of the oneof but the one that is set read as 0.
std::optional<std::int64_t> integer_of(const wire::Record& record, std::string_view name) {
  const wire::Attribute* value = find_attribute(record, name);
  // A value of another type, such as a double or a list, is an unknown field.
  if (value == nullptr || value->has_as_text() || !value->unknown_fields().empty())
    return std::nullopt;
  return value->as_int32() + value->as_int64() + value->as_uint32() + value->as_sint32() +
         value->as_sint64() + value->as_fixed32() + value->as_sfixed32() + value->as_sfixed64() +
         static_cast<std::int64_t>(value->as_uint64() + value->as_fixed64()) +
         (value->as_bool() ? 1 : 0);
}

void read_communication(const wire::Record& record, const Trace& trace, TraceNode& node) {
  const auto required = [&](std::string_view name, std::int64_t high) {
    const auto value = integer_of(record, name);
    if (!value || *value < 0 || *value > high)
      trace.fail(node, fmt::format("it needs an integer attribute {} from 0 to {}, and has {}",
                                   name, high, value ? std::to_string(*value) : "none"));
    return static_cast<std::uint64_t>(*value);
  };
  if (record.type() == collective_type) {
    node.kind = TraceNode::Kind::collective;
    node.collective = static_cast<CollectiveKind>(
        required("comm_type", static_cast<std::int64_t>(CollectiveKind::barrier)));
    if (const wire::Attribute* group = find_attribute(record, "pg_name"))
      node.group = group->has_as_text() ? group->as_text()
                                        : std::to_string(integer_of(record, "pg_name").value_or(0));
    if (node.collective == CollectiveKind::barrier) return;
  } else {
    const bool sends = record.type() == send_type;
    node.kind = sends ? TraceNode::Kind::send : TraceNode::Kind::receive;
    node.peer = required(sends ? "comm_dst" : "comm_src", max_node_count);
    node.tag = integer_of(record, "comm_tag").value_or(0);
  }
  node.size_bytes = required("comm_size", max_message_bytes);
}

TraceNode read_node(const wire::Record& record, const Trace& trace, bool has_metadata) {
  TraceNode node{.id = record.id(), .name = record.name()};
  if (record.type() <= 0 || record.type() > last_type)
    trace.fail(node, fmt::format("its type {} is none of Chakra's; is this an execution trace?",
                                 record.type()));
  if (record.duration_us() > 86'400'000'000) trace.fail(node, "it lasts for over a day");
  node.is_on_cpu = integer_of(record, "is_cpu_op").value_or(0) != 0;
  // Files from 2023 have no metadata, and one list of parents. Later, that field is the call stack.
  const auto& parents = has_metadata || !record.data_parents().empty() ? record.data_parents()
                                                                       : record.control_parents();
  node.after.assign(parents.begin(), parents.end());
  if (record.type() >= send_type && record.type() <= collective_type && !node.is_on_cpu)
    read_communication(record, trace, node);
  else
    node.duration = std::chrono::microseconds(record.duration_us());
  return node;
}

}  // namespace

Trace decode_trace(const std::string& file_name, std::string_view bytes) {
  Trace trace{file_name};
  bool has_metadata = false;
  wire::Record record;
  for (std::size_t offset = 0; offset < bytes.size();) {
    const std::string_view rest = bytes.substr(offset);
    google::protobuf::io::CodedInputStream input(
        reinterpret_cast<const std::uint8_t*>(rest.data()),
        static_cast<int>(std::min<std::size_t>(rest.size(), 16)));
    std::uint32_t size = 0;
    const bool has_size = input.ReadVarint32(&size);
    const auto start = static_cast<std::size_t>(input.CurrentPosition());
    if (!has_size || size > rest.size() - start)
      throw InputError(
          fmt::format("{}: ends within the record at byte {}; is it cut off, or no "
                      "Chakra trace?",
                      file_name, offset));
    if (!record.ParseFromArray(rest.data() + start, static_cast<int>(size)))
      throw InputError(
          fmt::format("{}: the record at byte {} is no node of a Chakra trace; a "
                      "trace in JSON must first go through chakra_converter",
                      file_name, offset));
    if (offset == 0 && record.type() == 0)
      has_metadata = true;
    else
      trace.nodes.push_back(read_node(record, trace, has_metadata));
    offset += start + size;
  }
  return trace;
}

}  // namespace fabricscope::chakra
