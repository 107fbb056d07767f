#include "model/basics/log.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <array>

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

}  // namespace

void set_log_level(LogLevel lowest_shown) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                              spdlog::level::err};
  logger().set_level(levels.at(static_cast<std::size_t>(lowest_shown)));
}

void log_debug(std::string_view message) { logger().log(spdlog::level::debug, message); }
void log_info(std::string_view message) { logger().log(spdlog::level::info, message); }
void log_warning(std::string_view message) { logger().log(spdlog::level::warn, message); }
void log_error(std::string_view message) { logger().log(spdlog::level::err, message); }

}  // namespace fabricscope
