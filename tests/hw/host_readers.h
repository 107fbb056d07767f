#pragma once

#include "hw/cluster/cluster_file.h"
#include "hw/cluster/host_list.h"
#include "hw/host/counters.h"
#include "tests/support/reader_trial.h"

namespace fabricscope {

/// Gives a text to each parser of hw/, and names those that accept it.
inline std::vector<std::string> host_readers_that_accept(const std::string& text) {
  if (!ReaderTrial::is_text(text)) return {};
  ReaderTrial attempt;
  attempt("devices", [&] { hw::expand_device_list(text); });
  attempt("cluster", [&] { hw::read_cluster({"input", text}); });
  attempt("statistics", [&] {
    hw::RawCounters counters;
    hw::parse_counter_lines(text, "eth0", counters);
  });
  return attempt.accepted;
}

}  // namespace fabricscope
