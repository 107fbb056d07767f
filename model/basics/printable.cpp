#include "model/basics/printable.h"

#include <fmt/core.h>

namespace fabricscope {
namespace {

std::string spell_out_controls(std::string_view text, std::string_view kept) {
  std::string shown;
  shown.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto code = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    // JSON strings may hold U+007F to U+009F raw, so these take JSON's own escape.
    if (code == 0xc2 && next >= 0x80 && next <= 0x9f) {
      shown += fmt::format("\\u{:04x}", next);
      ++at;
    } else if (code == 0x7f) {
      shown += "\\u007f";
    } else if (code < 0x20 && kept.find(text[at]) == std::string_view::npos) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

}  // namespace

std::string printable(std::string_view text) { return spell_out_controls(text, {}); }

std::string printable_lines(std::string_view text) { return spell_out_controls(text, "\n\t"); }

}  // namespace fabricscope
