#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/basics/error.h"
#include "model/io/files.h"

namespace fabricscope {

/// Throws InputError as `FILE:LINE: cause`.
[[noreturn]] void fail_at_line(const TextFile& file, std::uint64_t line, std::string_view cause);

/// Walks the lines of a text file that are not blank, and knows their place. The file must outlive
/// it.
class Lines {
 public:
  enum class Comments { kept, cut_at_hash };

  Lines(const TextFile& file, Comments comments)
      : file_(file), rest_(file.text), comments_(comments) {}

  /// Returns false at the end. Throws InputError for a line of more than 16 MiB.
  bool next();
  /// Without the white space around it.
  std::string_view text() const { return text_; }
  std::vector<std::string_view> words() const;
  std::uint64_t number() const { return number_; }

  [[noreturn]] void fail(std::string_view cause) const { fail_at_line(file_, number_, cause); }
  /// Runs `step`, and puts this line's place before any InputError that it throws.
  template <typename Step>
  auto located(const Step& step) const {
    try {
      return step();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

 private:
  const TextFile& file_;
  std::string_view rest_;
  Comments comments_;
  std::string_view text_;
  std::uint64_t number_ = 0;
};

}  // namespace fabricscope
