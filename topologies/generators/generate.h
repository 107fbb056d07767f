#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/graph/topology.h"

namespace fabricscope {

/// The names that a spec can start with, such as `spine-leaf`.
std::vector<std::string_view> spec_kinds();

/// Builds the fabric of a spec such as `torus:dims=4x4x4`. Throws InputError, before any large
/// allocation, for a malformed spec, impossible wiring and sizes beyond the limits.
Topology generate(std::string_view spec);

/// The spec that generates a family's fabric again.
std::string spec_text(const Family& family);

/// A spec with one key set: in its place if the spec has it, and last otherwise. Checks nothing.
std::string spec_with(std::string_view spec, std::string_view key, std::string_view value);
/// The same, but only where its kind takes the key and it does not give it. Throws InputError.
std::string spec_with_default(std::string_view spec, std::string_view key, std::string_view value);

}  // namespace fabricscope
