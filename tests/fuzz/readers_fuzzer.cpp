#include <cstdint>

#include "model/basics/log.h"
#include "tests/support/readers.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fabricscope::set_log_level(fabricscope::LogLevel::error);
  fabricscope::readers_that_accept(std::string(data, data + size));
  return 0;
}
