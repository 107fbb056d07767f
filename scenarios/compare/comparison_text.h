#pragma once

#include <string>

#include "scenarios/compare/comparison.h"

namespace fabricscope {

std::string comparison_json(const Study& study, const Comparison& comparison);
std::string comparison_csv(const Comparison& comparison);
/// Tables for a terminal, with a row for each fabric.
std::string comparison_text(const Study& study, const Comparison& comparison);

}  // namespace fabricscope
