#include "hw/host/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace fabricscope::hw {

void in_parallel(std::size_t count, std::size_t width,
                 const std::function<void(std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) job(index);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t helper = 1; helper < std::min(count, width); ++helper)
    helpers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& helper : helpers) helper.get();
}

}  // namespace fabricscope::hw
