#pragma once

#include <string>
#include <vector>

#include "analysis/discovery/port_names.h"
#include "model/graph/ids.h"
#include "model/io/files.h"

namespace fabricscope {

/// A host or a switch as LLDP describes it. Either the name or the id may be empty.
struct LldpChassis {
  std::string name;
  std::string id;
  std::vector<Address> addresses;
};

struct LldpNeighbour {
  std::string local_port;
  LldpChassis chassis;
  /// The name to show for the neighbour's port, and all that it has.
  std::string port;
  HeardPort names;
};

/// What one host, endpoint or switch hears on its ports.
struct LldpDump {
  /// The file's path in its folder, without the extension.
  std::string owner;
  /// Empty unless the dump says whose it is.
  LldpChassis self;
  std::vector<LldpNeighbour> neighbours;
};

struct LldpRecords {
  std::vector<LldpDump> dumps;
  /// Switch names with addresses that they answer traces from.
  std::vector<LldpChassis> addresses;
  /// The files of the dumps that hear no neighbour.
  std::vector<std::string> empty_files;
};

/// Reads the output of `lldpctl -f json`, of `-f json0` or of `hccn_tool -i N -lldp -g`. Throws
/// InputError.
LldpDump read_lldp_dump(const TextFile& file, const std::string& owner);

/// Reads a table with the columns `name` and `address`. Throws InputError.
std::vector<LldpChassis> read_switch_addresses(const TextFile& file);

/// Reads every dump in a folder and its subfolders, and `addresses.csv`. Throws InputError.
LldpRecords read_lldp_folder(const std::string& folder);

}  // namespace fabricscope
