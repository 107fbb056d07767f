#pragma once

#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// A verdict by names, with all that is known of its cables. The id and the times are left unset.
Finding describe_verdict(const Context& context, const Verdict& verdict);

/// To four significant digits, which is more than any estimate here has.
double tidy(double value);

}  // namespace fabricscope::diagnosing
