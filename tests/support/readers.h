#pragma once

#include <string>
#include <vector>

namespace fabricscope {

/// Gives a text to every parser outside hw/, and returns the names of those that took it.
/// Anything but an InputError escapes, and is a bug.
std::vector<std::string> readers_that_accept(const std::string& text);

}  // namespace fabricscope
