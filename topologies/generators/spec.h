#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope::generators {

/// Sizes along each dimension, written `4x4x2`.
using Dims = std::vector<std::uint32_t>;

std::string dims_text(const Dims& dims);
/// As a double, which holds any size that a user can ask for without overflow.
double volume(const Dims& dims);

/// A spec `kind:key=value,...`. Every failure is an InputError that quotes the spec. A key without
/// a fallback is required. Fallbacks that get used are recorded, so family() is complete.
class Spec {
 public:
  explicit Spec(std::string_view text);

  const Family& family() const { return family_; }
  /// Refuses any other key. `example` is shown when a required key is missing.
  void allow_keys(std::span<const std::string_view> keys, std::string_view example);

  bool has(std::string_view key) const { return family_.parameters.contains(key); }
  const std::string& text(std::string_view key) const;
  /// Both bounds are inclusive.
  std::uint32_t count(std::string_view key, std::uint32_t low, std::uint32_t high,
                      std::optional<std::uint32_t> fallback = {});
  /// Nothing where the key is absent.
  std::optional<double> number(std::string_view key, double low, double high) const;
  /// Written `2` or `2:1`, and 1 where the key is absent.
  double ratio(std::string_view key, double high) const;
  std::optional<double> rate_gbps(std::string_view key) const { return number(key, 1e-3, 1e6); }
  std::optional<std::uint32_t> size_bytes(std::string_view key, std::uint32_t low) const;
  /// One of the choices, in any letter case. The first is the default.
  std::string_view choice(std::string_view key, const std::vector<std::string_view>& choices);
  bool flag(std::string_view key, bool fallback);
  Dims dims(std::string_view key, std::size_t fewest, std::size_t most, const Dims& fallback = {});

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void set_default(std::string_view key, std::string_view value);
  [[noreturn]] void fail_value(std::string_view key, std::string_view expected) const;

  std::string text_;
  std::string example_;
  Family family_;
};

}  // namespace fabricscope::generators
