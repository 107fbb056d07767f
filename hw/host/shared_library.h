#pragma once

#include <dlfcn.h>

#include <string>

#include "model/basics/error.h"

namespace fabricscope::hw {

/// One of the host's own libraries, loaded for good when it is first needed, so that the agent
/// starts without it. Throws RunError.
class SharedLibrary {
 public:
  SharedLibrary(const std::string& name, const std::string& remedy)
      : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    if (!handle_) throw RunError(std::string(dlerror()) + "; " + remedy);
  }

  template <typename Function>
  Function* function(const char* name) const {
    void* const address = dlsym(handle_, name);
    if (!address) throw RunError(std::string(dlerror()) + "; a newer version has it");
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace fabricscope::hw
