#pragma once

#include <cstdint>

namespace fabricscope::planning {

/// An integer modulo the prime 2^61 - 1. Ranks over these need no threshold, and a random one is
/// zero too seldom to matter.
class Residue {
 public:
  constexpr Residue() = default;
  constexpr explicit Residue(std::uint64_t value) : value_(value % prime) {}

  constexpr std::uint64_t value() const { return value_; }

  friend constexpr bool operator==(Residue, Residue) = default;
  friend constexpr Residue operator+(Residue a, Residue b) { return wrap(a.value_ + b.value_); }
  friend constexpr Residue operator-(Residue a) { return wrap(prime - a.value_); }
  friend constexpr Residue operator-(Residue a, Residue b) { return a + -b; }
  friend constexpr Residue operator*(Residue a, Residue b) {
    const auto product = static_cast<__uint128_t>(a.value_) * b.value_;
    return wrap((static_cast<std::uint64_t>(product) & prime) +
                static_cast<std::uint64_t>(product >> 61));
  }
  /// By Fermat's little theorem.
  friend constexpr Residue operator/(Residue a, Residue b) {
    for (std::uint64_t exponent = prime - 2; exponent != 0; exponent /= 2, b = b * b)
      if (exponent % 2 != 0) a = a * b;
    return a;
  }
  constexpr Residue& operator+=(Residue other) { return *this = *this + other; }

 private:
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61) - 1;

  /// For a value below twice the prime.
  static constexpr Residue wrap(std::uint64_t value) {
    Residue result;
    result.value_ = value >= prime ? value - prime : value;
    return result;
  }

  std::uint64_t value_ = 0;
};

constexpr bool is_zero(Residue number) { return number == Residue(); }

}  // namespace fabricscope::planning
