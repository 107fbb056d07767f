#include "model/basics/process.h"

#include <gmock/gmock.h>

#include "model/basics/random.h"
#include "model/basics/shell.h"

namespace fabricscope {
namespace {

using testing::HasSubstr;

TEST(Process, AShellReadsQuotedWordsBackUnchanged) {
  Random random(1);
  std::vector<std::string> words{"printf", "%s|"};
  std::string expected;
  for (int count = 0; count < 200; ++count) {
    std::string word(random.below(6), ' ');
    for (char& letter : word) letter = "a '\"\\$`*;~\n!#"[random.below(13)];
    words.push_back(word);
    expected += word + "|";
  }
  EXPECT_EQ(run_process({.arguments = {"sh"}, .input = shell_line(words)}).output, expected);
}

TEST(Process, IsBoundedInTimeAndOutput) {
  EXPECT_THAT(
      run_process({.arguments = {"sleep", "60"}, .timeout = std::chrono::milliseconds(20)}).errors,
      HasSubstr("did not finish in time"));
  EXPECT_THAT(run_process({.arguments = {"yes"}, .output_limit_bytes = 100}).errors,
              HasSubstr("too much"));
  EXPECT_THAT(run_process({.arguments = {"/missing/program"}}).errors, HasSubstr("cannot run"));
}

}  // namespace
}  // namespace fabricscope
