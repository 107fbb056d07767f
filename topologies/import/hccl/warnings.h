#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "model/io/json_reader.h"

namespace fabricscope::hccl {

/// What is wrong in a file that can still be read. A generated table repeats a mistake for every
/// rank, so each rule gives one line: its first breach, and how many more there are.
class Warnings {
 public:
  /// The message starts with its place.
  void add(std::string_view rule, std::string message);
  void add(std::string_view rule, const JsonValue& place, std::string_view cause);
  void log() const;

 private:
  struct Breach {
    std::string rule;
    std::string message;
    std::size_t more_count = 0;
  };

  bool counts_as_repeat(std::string_view rule);

  std::vector<Breach> breaches_;
};

}  // namespace fabricscope::hccl
