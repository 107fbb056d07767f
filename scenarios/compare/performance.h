#pragma once

#include "model/io/json_writer.h"
#include "scenarios/compare/study.h"

namespace fabricscope {

/// Writes the members of a fabric's row that come from traffic: all-to-all, all-reduce, their
/// spread over hash seeds, their slowdown with failed links, the workload, and what limits them.
/// What cannot be measured is null, with a sentence in `notes`. Returns each link's utilisation
/// under all-to-all, if that ran.
std::vector<double> write_performance(JsonWriter& json, const Fabric& fabric, const Study& study,
                                      bool runs_workload, std::vector<std::string>& notes);

}  // namespace fabricscope
