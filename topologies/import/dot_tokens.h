#pragma once

#include <cstddef>
#include <string_view>

namespace fabricscope {

/// Walks the words and signs of a DOT text, past its comments. Both kinds of edge are the sign `-`.
class DotTokens {
 public:
  explicit DotTokens(std::string_view text) : text_(text) { advance(); }

  void advance();
  bool at_end() const { return start_ == text_.size(); }
  /// Of the current token in the text.
  std::size_t position() const { return start_; }
  bool is(char sign) const { return !is_word_ && !at_end() && text_[start_] == sign; }
  /// A name, a number or a string.
  bool is_word() const { return is_word_; }
  /// In any letter case, and not in quotes.
  bool is_keyword(std::string_view lower_case) const;
  /// Without its outer quotes, and with its escapes.
  std::string_view word() const;
  /// How many `+` join the pieces of a string.
  std::size_t join_count() const { return join_count_; }

 private:
  std::size_t past_space(std::size_t at) const;
  std::size_t past_string(std::size_t at) const;
  std::size_t past_plain_word(std::size_t at) const;

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  bool is_word_ = false;
  std::size_t join_count_ = 0;
};

}  // namespace fabricscope
