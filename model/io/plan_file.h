#pragma once

#include <string>
#include <vector>

#include "model/io/files.h"
#include "model/io/run_id.h"
#include "model/probing/coverage.h"
#include "model/probing/plan.h"
#include "model/routing/path_space.h"

namespace fabricscope {

/// Reads a plan with the topology inside it. Paths must join their ends, but need not be routable:
/// a run records the detours that it met. Throws InputError.
Plan read_plan(const std::string& path, SameRun* same_run = nullptr);

/// A probe of a plan file that the fabric cannot carry.
struct InvalidProbe {
  ProbeId id = 0;
  std::string reason;
};

struct CheckedPlan {
  /// The standing probes that fit the fabric, on the fabric's topology.
  Plan plan;
  std::vector<InvalidProbe> invalid;
  /// Above every id in the file.
  ProbeId next_id = 0;
};

/// Reads a plan's standing probes by their names in `fabric`, whatever topology the file holds,
/// and checks that each path is routable. Throws InputError for a malformed file, and where there
/// are probes but none fits.
CheckedPlan check_plan(const TextFile& file, const Fabric& fabric);

/// The same for a plan that is to be run: throws InputError for the first probe that does not fit.
Plan read_plan(const std::string& path, const Fabric& fabric);

/// The text of a `fabricscope.plan` file, with the coverage if one is given.
std::string plan_json(const Plan& plan, const Coverage* coverage = nullptr);

}  // namespace fabricscope
