#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/json_reader.h"

namespace fabricscope::hccl {

inline constexpr std::uint32_t max_rank_count = 65536;
inline constexpr std::uint32_t max_layer = 7;
/// The local id of a server's spare NPU, which is also the highest.
inline constexpr std::uint32_t spare_local_id = 64;

/// Opaque port names, sorted and distinct.
using Ports = std::vector<std::string>;

Ports read_ports(const JsonValue& json);

/// Refuses a table that HCCL marks as not ready.
void check_status(const JsonValue& table);

/// Warns where a count such as `rank_count` differs from the length of its list.
void check_count(const JsonValue& owner, std::string_view key, std::size_t actual);

/// Whether the text is an IPv4 or IPv6 address or an EID, and not a placeholder.
bool is_address(const std::string& text);

}  // namespace fabricscope::hccl
