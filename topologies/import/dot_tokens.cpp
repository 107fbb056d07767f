#include "topologies/import/dot_tokens.h"

#include <algorithm>

#include "model/basics/text.h"

namespace fabricscope {
namespace {

bool is_dot_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_dot_letter(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return code >= 0x80 || code == '_' || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
}

}  // namespace

std::size_t DotTokens::past_space(std::size_t at) const {
  while (at < text_.size()) {
    const char letter = text_[at];
    if (letter == ' ' || letter == '\n' || letter == '\t' || letter == '\r')
      ++at;
    else if (letter == '#' || (letter == '/' && text_.substr(at).starts_with("//")))
      at = text_.find('\n', at);
    else if (letter == '/' && text_.substr(at).starts_with("/*"))
      at = std::min(text_.find("*/", at + 2), text_.size()) + 2;
    else
      return at;
  }
  return text_.size();
}

/// In quotes, or in angle brackets, which nest.
std::size_t DotTokens::past_string(std::size_t at) const {
  if (text_[at] == '"') {
    while (++at < text_.size() && text_[at] != '"') at += text_[at] == '\\' ? 1 : 0;
  } else {
    for (std::size_t depth = 1; depth > 0 && ++at < text_.size();)
      depth = text_[at] == '<' ? depth + 1 : text_[at] == '>' ? depth - 1 : depth;
  }
  return std::min(at + 1, text_.size());
}

/// A number ends at a letter or at its second point. Returns `at` for a sign.
std::size_t DotTokens::past_plain_word(std::size_t at) const {
  std::size_t end = at;
  const auto skip = [&](const auto& is_skipped) {
    while (end < text_.size() && is_skipped(text_[end])) ++end;
  };
  if (is_dot_letter(text_[at])) {
    skip([](char letter) { return is_dot_letter(letter) || is_dot_digit(letter); });
    return end;
  }
  if (text_[at] == '-') ++end;
  skip(is_dot_digit);
  if (end < text_.size() && text_[end] == '.') ++end;
  skip(is_dot_digit);
  return end == at + 1 && !is_dot_digit(text_[at]) ? at : end;
}

void DotTokens::advance() {
  const auto starts_string = [&](std::size_t at) {
    return at < text_.size() && (text_[at] == '"' || text_[at] == '<');
  };
  start_ = end_ = past_space(end_);
  join_count_ = 0;
  if (starts_string(start_)) {
    for (std::size_t piece = start_; starts_string(piece); ++join_count_) {
      end_ = past_string(piece);
      const std::size_t sign = past_space(end_);
      if (sign == text_.size() || text_[sign] != '+') break;
      piece = past_space(sign + 1);
    }
  } else if (!at_end()) {
    end_ = past_plain_word(start_);
  }
  is_word_ = end_ > start_;
  if (!is_word_) end_ = std::min(start_ + (is('-') ? 2 : 1), text_.size());
}

bool DotTokens::is_keyword(std::string_view lower_case) const {
  return end_ - start_ == lower_case.size() &&
         to_lower(text_.substr(start_, end_ - start_)) == lower_case;
}

std::string_view DotTokens::word() const {
  const std::string_view token = text_.substr(start_, end_ - start_);
  return token.size() > 1 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

}  // namespace fabricscope
