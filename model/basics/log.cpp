#include "model/basics/log.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <array>

#include "model/basics/printable.h"
#include "model/basics/progress.h"

namespace fabricscope {
namespace {

spdlog::logger& logger() {
  static const auto instance = [] {
    auto made = spdlog::stderr_color_mt("fabricscope");
    made->set_pattern("%^%l%$: %v");
    return made;
  }();
  return *instance;
}

spdlog::level::level_enum spdlog_level(LogLevel level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

void log_at(LogLevel level, std::string_view message) {
  if (!is_logged(level)) return;
  const ProgressPause pause;
  logger().log(spdlog_level(level), printable_lines(message));
}

}  // namespace

void set_log_level(LogLevel lowest_shown) { logger().set_level(spdlog_level(lowest_shown)); }
bool is_logged(LogLevel level) { return logger().should_log(spdlog_level(level)); }

void log_debug(std::string_view message) { log_at(LogLevel::debug, message); }
void log_info(std::string_view message) { log_at(LogLevel::info, message); }
void log_warning(std::string_view message) { log_at(LogLevel::warning, message); }
void log_error(std::string_view message) { log_at(LogLevel::error, message); }

}  // namespace fabricscope
