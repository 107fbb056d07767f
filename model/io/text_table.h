#pragma once

#include <string>
#include <vector>

namespace fabricscope {

/// Lays rows out for a terminal. Columns whose cells below the first row all start with a digit
/// are aligned right.
std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace fabricscope
