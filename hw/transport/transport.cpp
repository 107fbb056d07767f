#include "hw/transport/transport.h"

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope::hw {

TransportKind transport_named(std::string_view name) {
  for (const TransportKind kind : {TransportKind::verbs, TransportKind::udp, TransportKind::ascend})
    if (name == name_of(kind)) return kind;
  throw InputError("unknown live backend " + quote(name) + "; " + suggest(name, transport_names));
}

}  // namespace fabricscope::hw
