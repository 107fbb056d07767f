#pragma once

#include <string>

#include "model/io/json_reader.h"
#include "sim/world/transport.h"

namespace fabricscope {

/// An object whose keys change a preset. Throws InputError, naming the key.
Transport read_transport(const JsonValue& json);

/// The preset of this name, or else the file at `path`. Throws InputError.
Transport load_transport(const std::string& name, const std::string& path);

}  // namespace fabricscope
