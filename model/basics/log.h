#pragma once

#include <string_view>

namespace fabricscope {

enum class LogLevel { debug, info, warning, error };

/// Logs go to stderr, so that stdout holds results alone. Safe from any thread.
void set_log_level(LogLevel lowest_shown);
bool is_logged(LogLevel level);
void log_debug(std::string_view message);
void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

}  // namespace fabricscope
