#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fabricscope {

/// One word for a POSIX shell.
std::string shell_word(std::string_view text);
std::string shell_line(std::span<const std::string> words);

}  // namespace fabricscope
