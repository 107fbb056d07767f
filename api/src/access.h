#pragma once

#include <fabricscope/fabricscope.h>

#include <span>

#include "model/basics/error.h"
#include "model/probing/diagnosis.h"
#include "model/routing/path_space.h"

namespace fabricscope::v1 {

/// Goes between the public types and the internal ones.
struct Access {
  static const fabricscope::Fabric& inside(const Fabric& fabric);
  static Fabric outside(fabricscope::Fabric fabric);
  static Diagnosis outside(fabricscope::Diagnosis diagnosis);
  static std::vector<Finding> outside(std::span<const fabricscope::Finding> findings);
};

/// Keeps the internal exception types from crossing the library's boundary.
template <typename Step>
auto with_public_errors(const Step& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const fabricscope::RunError& error) {
    throw RunError(error.what());
  }
}

/// What `convert` makes of each item.
template <typename Items, typename Convert>
auto converted(const Items& items, const Convert& convert) {
  std::vector<decltype(convert(*items.begin()))> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(convert(item));
  return results;
}

}  // namespace fabricscope::v1
