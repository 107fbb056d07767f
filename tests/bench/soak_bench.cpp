// 100,000 rounds of random recabling, reboots, rehashing and faults against one monitor. It prints
// the heap and the history's size as they develop, and every mistake. SOAK_SEED, SOAK_ROUNDS and
// SOAK_HOSTS change the run, and SOAK_VERBOSE=1 logs it.
#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <malloc.h>

#include <cstdlib>
#include <filesystem>

#include "model/basics/log.h"
#include "model/basics/text.h"
#include "tests/support/files.h"
#include "tests/support/soak.h"

namespace fabricscope {
namespace {

std::uint32_t setting(const char* name, std::uint32_t fallback) {
  const char* text = std::getenv(name);
  return static_cast<std::uint32_t>(parse_integer(text == nullptr ? "" : text).value_or(fallback));
}

void soak(benchmark::State& state) {
  constexpr std::uint32_t part_count = 10;
  set_log_level(setting("SOAK_VERBOSE", 0) == 0 ? LogLevel::error : LogLevel::debug);
  const std::uint32_t part = setting("SOAK_ROUNDS", 100'000) / part_count;
  for ([[maybe_unused]] const auto once : state) {
    const TempDir folder;
    Soak run(setting("SOAK_SEED", 1000), setting("SOAK_HOSTS", 11), folder.file("history"));
    for (std::uint32_t done = 1; done <= part_count; ++done) {
      run.run(part);
      fmt::print("{:7} rounds: heap {:6} KB, history {:6} KB\n", done * part,
                 (mallinfo2().uordblks + mallinfo2().hblkhd) / 1000,
                 std::filesystem::file_size(folder.file("history")) / 1000);
    }
    const Soak::Tally& tally = run.tally();
    for (const auto& [event, count] : tally.event_counts) fmt::print("{:7} {}\n", count, event);
    for (const std::string& mistake : tally.mistakes) fmt::print("{}\n", mistake);
    fmt::print("{} of {} faults named within ten rounds; {} findings; {}\n", tally.named_count,
               tally.fault_count, tally.finding_count, count_of(tally.mistakes.size(), "mistake"));
  }
}

BENCHMARK(soak)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace fabricscope
