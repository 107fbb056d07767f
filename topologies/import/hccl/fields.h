#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/json_reader.h"
#include "topologies/import/hccl/warnings.h"

namespace fabricscope::hccl {

inline constexpr std::uint32_t max_rank_count = 65536;
inline constexpr std::uint32_t max_layer = 7;
/// The local id of a server's spare NPU, which is also the highest.
inline constexpr std::uint32_t spare_local_id = 64;
/// The one port name that stands for the way to the host, and not for a socket of the NPU.
inline constexpr std::string_view host_port_name = "d2h";

/// Opaque port names, sorted and distinct.
using Ports = std::vector<std::string>;

bool holds(const Ports& ports, std::string_view port);
Ports common_ports(const Ports& left, const Ports& right);

enum class AddressType { ipv4, ipv6, eid };
inline constexpr std::array<std::string_view, 3> address_type_names{"IPV4", "IPV6", "EID"};

inline std::string_view name_of(AddressType type) {
  return address_type_names.at(static_cast<std::size_t>(type));
}

/// Equal for all spellings of one address.
struct AddressValue {
  AddressType type = AddressType::ipv4;
  std::array<std::uint8_t, 16> bytes{};

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 trips over the generated comparison
  friend auto operator<=>(const AddressValue&, const AddressValue&) = default;
};

/// Nothing for a placeholder.
std::optional<AddressValue> address_value(const std::string& text);

/// Nothing for a value that is no whole number, whatever its type.
std::optional<std::int64_t> whole_number(const JsonValue& json);

/// Refuses a table that HCCL marks as not ready.
void check_status(const JsonValue& table);

/// Reads the fields that HCCL's files share. It is more lenient than HCCL, and says where.
class FieldReader {
 public:
  explicit FieldReader(Warnings& warnings) : warnings_(warnings) {}

  Ports ports(const JsonValue& json);
  std::uint32_t number(const JsonValue& json, std::uint32_t high);
  /// The index of a word among the choices.
  std::size_t choice(const JsonValue& json, std::span<const std::string_view> choices);
  /// A member that HCCL needs and the graph does not.
  std::optional<JsonValue> expected(const JsonValue& owner, std::string_view key);

  /// These only warn, and pass over a key that is absent.
  void check_range(const JsonValue& owner, std::string_view key, std::int64_t low,
                   std::int64_t high);
  void check_tcp_port(const JsonValue& owner, std::string_view key);
  void check_length(const JsonValue& owner, std::string_view key, std::size_t low,
                    std::size_t high);
  void check_count(const JsonValue& owner, std::string_view key, std::size_t actual);
  void check_version(const JsonValue& file, std::span<const std::string_view> known);
  /// The ids are ascending and distinct.
  void check_rank_ids(const JsonValue& table, std::span<const std::uint32_t> ids);

 private:
  Warnings& warnings_;
};

}  // namespace fabricscope::hccl
