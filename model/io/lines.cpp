#include "model/io/lines.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "model/basics/units.h"

namespace fabricscope {

bool Lines::next() {
  // Enough to list every node of the largest fabric.
  constexpr std::size_t max_line_bytes = 16 << 20;
  for (text_ = {}; text_.empty() && !rest_.empty();) {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++number_;
    if (line.size() > max_line_bytes)
      fail("the line is beyond the limit of " + format_size(max_line_bytes));
    text_ = trim(comments_ == Comments::kept ? line : line.substr(0, line.find('#')));
  }
  return !text_.empty();
}

std::vector<std::string_view> Lines::words() const { return split_words(text_); }

void fail_at_line(const TextFile& file, std::uint64_t line, std::string_view cause) {
  throw InputError(fmt::format("{}:{}: {}", file.name, line, cause));
}

}  // namespace fabricscope
