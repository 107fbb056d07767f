#pragma once

#include <utf8cpp/utf8/core.h>

#include <functional>
#include <string>
#include <vector>

#include "model/basics/error.h"

namespace fabricscope {

/// Notes which readers accept one text. Any exception but InputError is a fault, and passes.
struct ReaderTrial {
  /// read_text_file lets nothing else through.
  static bool is_text(const std::string& text) {
    return utf8::is_valid(text.begin(), text.end()) && text.find('\0') == std::string::npos;
  }

  void operator()(const char* name, const std::function<void()>& read) {
    try {
      read();
      accepted.emplace_back(name);
    } catch (const InputError&) {
      // A refusal is a right answer.
    }
  }

  std::vector<std::string> accepted;
};

}  // namespace fabricscope
