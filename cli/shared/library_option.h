#pragma once

#include <optional>
#include <string>

#include "cli/framework/command.h"
#include "sim/traffic/library/library.h"

namespace fabricscope {

inline void add_qp_count_option(Command& command, std::optional<std::uint32_t>& target) {
  command.integer("--qp-count", target, 1, max_qp_count,
                  "Connections between two ranks, each hashed apart (default 1)");
}

/// `--library` and `--qp-count`.
struct LibraryFlags {
  std::optional<std::string> name;
  std::optional<std::uint32_t> qp_count;

  void add_to(Command& command) {
    command
        .text("--library", name,
              "What runs the collectives: ideal (default), nccl, or a file from 'calibrate'")
        .shown_as("NAME");
    add_qp_count_option(command, qp_count);
  }

  /// Replaces what they name of another.
  Library over(const Library& base = {}) const {
    Library library = name ? load_library(*name) : base;
    library.qp_count = qp_count.value_or(base.qp_count);
    return library;
  }
};

}  // namespace fabricscope
