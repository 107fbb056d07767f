#pragma once

#include <cstdint>
#include <vector>

namespace fabricscope::frames {

/// Which frames a receiver holds beyond the first that is missing, as a ring of bits that grows.
/// Each call takes the number of that missing frame.
class EarlyFrames {
 public:
  bool contains(std::uint64_t number, std::uint64_t missing) const {
    return number - missing < capacity() && (word_of(words_, number) & bit_of(number)) != 0;
  }

  void add(std::uint64_t number, std::uint64_t missing) {
    while (number - missing >= capacity()) grow(missing);
    word_of(words_, number) |= bit_of(number);
    ++count_;
  }

  /// The missing frame has come. Returns the next that is missing.
  std::uint64_t fill(std::uint64_t missing) {
    for (++missing; count_ > 0 && contains(missing, missing); ++missing, --count_)
      word_of(words_, missing) &= ~bit_of(missing);
    return missing;
  }

 private:
  template <typename Words>
  static auto word_of(Words& words, std::uint64_t number) -> decltype(words[0]) {
    return words[number / 64 & (words.size() - 1)];
  }
  static std::uint64_t bit_of(std::uint64_t number) { return std::uint64_t{1} << number % 64; }
  std::uint64_t capacity() const { return words_.size() * 64; }

  void grow(std::uint64_t missing) {
    std::vector<std::uint64_t> words(words_.empty() ? 2 : 2 * words_.size());
    for (std::uint64_t number = missing; number < missing + capacity(); ++number)
      if (contains(number, missing)) word_of(words, number) |= bit_of(number);
    words_ = std::move(words);
  }

  /// A power of two of them.
  std::vector<std::uint64_t> words_;
  std::uint64_t count_ = 0;
};

}  // namespace fabricscope::frames
