#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace fabricscope {

/// Picoseconds resolve a byte at 800 Gb/s and reach 106 days.
using Duration = std::chrono::duration<std::int64_t, std::pico>;

/// A point on a backend's clock. A live one tells the date, and a simulation starts at the epoch.
using Instant = std::chrono::sys_time<std::chrono::nanoseconds>;

/// Files and databases hold an Instant as nanoseconds since the epoch.
constexpr std::int64_t epoch_ns(Instant moment) { return moment.time_since_epoch().count(); }
constexpr Instant from_epoch_ns(std::int64_t ns) { return Instant(std::chrono::nanoseconds(ns)); }

constexpr double to_ns(Duration duration) { return static_cast<double>(duration.count()) / 1e3; }

/// Rounds to the nearest picosecond. Throws InputError beyond the range of Duration.
Duration from_ns(double ns);

/// Reads `4096`, `2MB` (powers of 1000), or `1GiB` and `1G` (powers of 1024). Throws InputError.
std::uint64_t parse_size_bytes(std::string_view text);

/// For people: `812 ns`, `20.1 us`, `3.5 s`.
std::string format_duration(Duration duration);
/// For people: `512 B`, `2 MB`, `1 GiB`.
std::string format_size(std::uint64_t size_bytes);
/// For people: 0.0192 gives `1.92%`.
std::string format_percent(double fraction);

}  // namespace fabricscope
