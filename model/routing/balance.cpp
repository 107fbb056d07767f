#include "model/routing/balance.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {

Balance balance_of(const Routing& routing) {
  constexpr std::array<std::string_view, 3> names{"even", "weighted", "adaptive"};
  const auto given = routing.settings.find(balance_key);
  if (given == routing.settings.end()) return Balance::even;
  const auto* const name = std::ranges::find(names, to_lower(given->second));
  if (name == names.end())
    throw InputError(fmt::format("routing.settings: {}: unknown value {}; {}", balance_key,
                                 quote(given->second), suggest(given->second, names)));
  if (!routing.spray)
    throw InputError(fmt::format(
        "routing.settings: {} applies to sprayed traffic; set spray to true, or remove it",
        balance_key));
  return static_cast<Balance>(name - names.begin());
}

bool set_dealing(Routing& routing, std::string_view word) {
  const bool weighs = word == "weighted" || word == "adaptive";
  if (!weighs && word != "spray" && word != "ecmp") return false;
  routing.spray = word != "ecmp";
  if (weighs) routing.settings[std::string(balance_key)] = word;
  return true;
}

}  // namespace fabricscope
