#pragma once

#include <infiniband/verbs.h>

#include "hw/host/shared_library.h"

namespace fabricscope::hw {

/// The host's libibverbs, which must match its drivers. What verbs.h defines inline goes through
/// the device's own tables, and needs no entry here.
struct VerbsLibrary {
  SharedLibrary library{"libibverbs.so.1",
                        "install libibverbs and the NIC's provider, or use --backend udp"};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member
#define FABRICSCOPE_VERB(name) \
  decltype(ibv_##name)* name = library.function<decltype(ibv_##name)>("ibv_" #name)
  // NOLINTEND(bugprone-macro-parentheses)
  FABRICSCOPE_VERB(get_device_list);
  FABRICSCOPE_VERB(free_device_list);
  FABRICSCOPE_VERB(get_device_name);
  FABRICSCOPE_VERB(open_device);
  FABRICSCOPE_VERB(close_device);
  FABRICSCOPE_VERB(query_device);
  FABRICSCOPE_VERB(alloc_pd);
  FABRICSCOPE_VERB(dealloc_pd);
  FABRICSCOPE_VERB(reg_mr);
  FABRICSCOPE_VERB(dereg_mr);
  FABRICSCOPE_VERB(create_comp_channel);
  FABRICSCOPE_VERB(destroy_comp_channel);
  FABRICSCOPE_VERB(create_cq);
  FABRICSCOPE_VERB(destroy_cq);
  FABRICSCOPE_VERB(get_cq_event);
  FABRICSCOPE_VERB(ack_cq_events);
  FABRICSCOPE_VERB(create_qp);
  FABRICSCOPE_VERB(modify_qp);
  FABRICSCOPE_VERB(query_qp);
  FABRICSCOPE_VERB(destroy_qp);
  FABRICSCOPE_VERB(create_ah);
  FABRICSCOPE_VERB(destroy_ah);
#undef FABRICSCOPE_VERB
  decltype(_ibv_query_gid_table)* query_gid_table =
      library.function<decltype(_ibv_query_gid_table)>("_ibv_query_gid_table");
};

/// Throws RunError on a host that lacks it.
inline const VerbsLibrary& verbs() {
  static const VerbsLibrary library;
  return library;
}

}  // namespace fabricscope::hw
