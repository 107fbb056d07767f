#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabricscope::hw {

/// Expands a list as Slurm writes it, such as `gpu[001-003,007],rack[1-2]n[1-4]`. Throws
/// InputError, also for more than max_host_count names.
std::vector<std::string> expand_host_list(std::string_view list);

/// The same for devices, where `0-7` also stands for a range of numbers. NCCL_IB_HCA's `^` and `=`
/// before the list go before each of its names.
std::vector<std::string> expand_device_list(std::string_view list);

/// Whether the text is nothing but numbers and ranges of numbers.
bool is_number_list(std::string_view text);

/// Throws InputError unless the text is safe as a host's name or address in a path, a certificate
/// and a command line.
void require_host_name(std::string_view text);

}  // namespace fabricscope::hw
