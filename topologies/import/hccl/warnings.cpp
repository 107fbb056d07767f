#include "topologies/import/hccl/warnings.h"

#include <fmt/core.h>

#include "model/basics/log.h"

namespace fabricscope::hccl {

void Warnings::add(std::string_view rule, std::string message) {
  if (!counts_as_repeat(rule)) breaches_.push_back({std::string(rule), std::move(message)});
}

void Warnings::add(std::string_view rule, const JsonValue& place, std::string_view cause) {
  // Finding a value's place searches its document, so only the first breach pays for it.
  if (!counts_as_repeat(rule))
    breaches_.push_back({std::string(rule), fmt::format("{}: {}", place.place(), cause)});
}

void Warnings::log() const {
  for (const Breach& breach : breaches_)
    log_warning(breach.more_count == 0
                    ? breach.message
                    : fmt::format("{} (and {} more like it)", breach.message, breach.more_count));
}

bool Warnings::counts_as_repeat(std::string_view rule) {
  for (Breach& breach : breaches_) {
    if (breach.rule != rule) continue;
    ++breach.more_count;
    return true;
  }
  return false;
}

}  // namespace fabricscope::hccl
