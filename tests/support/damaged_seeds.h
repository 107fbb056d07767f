#pragma once

#include <gmock/gmock.h>

#include <array>
#include <filesystem>

#include "model/basics/log.h"
#include "model/basics/random.h"
#include "model/basics/text.h"
#include "model/io/files.h"
#include "tests/support/files.h"

namespace fabricscope {

/// Cuts the text off, or drops, repeats or replaces a part of it.
inline std::string damaged(std::string text, Random& random) {
  constexpr std::array words{"0",  "-1", "1e99", "4294967296", "null", "\"\"",
                             "[]", "{}", ",",    "\n",         "\"",   "x"};
  const std::size_t at = random.below(text.size());
  const std::size_t length = random.below(12);
  switch (random.below(4)) {
    case 0:
      return text.substr(0, at);
    case 1:
      return text.erase(at, length);
    case 2:
      return text.insert(at, text.substr(random.below(text.size()), length));
    default: {
      const std::size_t number = std::min(text.find_first_of("0123456789", at), text.size());
      return text.replace(number, 1, words.at(random.below(words.size())));
    }
  }
}

/// Each seed file is named after the reader that takes it. `readers` names those that accept a
/// text.
inline void try_damaged_seeds(const std::string& folder,
                              std::vector<std::string> (*readers)(const std::string&)) {
  set_log_level(LogLevel::error);
  int seed_count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_path(folder))) {
    const std::string name = entry.path().stem();
    const std::string text = read_text_file(entry.path()).text;
    EXPECT_THAT(readers(text), testing::Contains(split(name, '-').front())) << name;
    Random random(text.size());
    for (int trial = 0; trial < 150; ++trial) {
      const std::string input = damaged(text, random);
      EXPECT_NO_THROW(readers(input)) << input;
    }
    ++seed_count;
  }
  EXPECT_GT(seed_count, 0);
}

}  // namespace fabricscope
