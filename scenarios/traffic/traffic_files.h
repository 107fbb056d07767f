#pragma once

#include <string>
#include <vector>

#include "model/io/result_folder.h"
#include "scenarios/traffic/timed_traffic.h"

namespace fabricscope {

std::vector<std::string> traffic_file_names();

/// What `traffic -o` writes. Where the study traces no link, this plays its frames once more to
/// follow the queues, unless that would take long.
std::vector<ResultFile> traffic_files(const std::string& fabric_name, const TrafficStudy& study,
                                      const TimedTraffic& timed);

}  // namespace fabricscope
