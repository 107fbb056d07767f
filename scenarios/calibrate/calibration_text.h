#pragma once

#include "scenarios/calibrate/calibration.h"

namespace fabricscope {

struct CalibrationReport {
  /// As the user named it.
  std::string fabric;
  Library library;
  /// Whether the library was fitted to these very rows.
  bool is_fitted = false;
  std::vector<std::string> unseen_keys;
  std::vector<MeasuredCluster::Row> rows;
  std::vector<std::string> warnings;
};

std::string calibration_json(const CalibrationReport& report);
std::string calibration_text(const CalibrationReport& report);

}  // namespace fabricscope
