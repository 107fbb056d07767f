#include "topologies/import/inventory.h"

#include "topologies/import/hccl/rank_table.h"
#include "topologies/import/hccl/server_list.h"

namespace fabricscope {

Inventory read_inventory(const std::string& path) {
  const hccl::Document document = hccl::parse_document(read_text_file(path));
  if (document.ranks) return hccl::inventory_of(*document.ranks);
  if (hccl::is_server_list(document.json)) return hccl::read_server_list(document.json);
  document.json.fail(
      "this is not an HCCL rank table: it has no rank_list, server_list or group_list");
}

}  // namespace fabricscope
