#pragma once

#include <string>
#include <string_view>

namespace fabricscope {

/// A user's text with each control character spelt out, such as `\x1b` or `\u009b`, so that it
/// stays on its line and cannot steer a terminal.
std::string printable(std::string_view text);

/// The same for whole output, whose line breaks and tabs are layout. JSON keeps its meaning.
std::string printable_lines(std::string_view text);

}  // namespace fabricscope
