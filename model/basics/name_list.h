#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fabricscope {

/// Expands a list as Slurm writes it, such as `gpu[001-003,007],rack[1-2]n[1-4]`. Throws
/// InputError, also for more than `max_count` names or a name of more than 255 bytes.
std::vector<std::string> expand_name_list(std::string_view list, std::size_t max_count);

}  // namespace fabricscope
