#include "sim/world/world_options.h"

#include <fmt/core.h>

#include "model/basics/error.h"

namespace fabricscope {

NetworkOptions network_options(ModelKind model, SharingKind kind, std::optional<double> tolerance,
                               std::string_view key_prefix) {
  if (kind == SharingKind::fast)
    return {.tolerance = tolerance.value_or(NetworkOptions().tolerance), .model = model};
  if (model == ModelKind::frame)
    throw InputError(fmt::format(
        "{0}sharing is a setting of the flow model; remove it, or {0}model frame", key_prefix));
  if (tolerance > 0.0)
    throw InputError(fmt::format(
        "{0}sharing simgrid is always exact; remove {0}tolerance, or set it to 0", key_prefix));
  return {kind, 0};
}

}  // namespace fabricscope
