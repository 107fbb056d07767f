#include "analysis/discovery/lldp/lldp_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "model/basics/text.h"
#include "model/graph/ip_address.h"
#include "model/io/csv.h"
#include "model/io/json_reader.h"
#include "model/io/lines.h"

namespace fabricscope {
namespace {

constexpr std::uint64_t max_dump_bytes = 64 << 20;
constexpr std::size_t max_neighbour_count = 4096;

/// lldpctl writes a list of one as the item itself.
std::vector<JsonValue> one_or_many(const std::optional<JsonValue>& value) {
  if (!value) return {};
  return value->is_array() ? value->items() : std::vector{*value};
}

/// json0 wraps every element in a list.
JsonValue unwrapped(const JsonValue& json) {
  if (!json.is_array()) return json;
  const std::vector<JsonValue> items = json.items();
  if (items.empty()) json.fail("the list is empty; is the dump whole?");
  return items.front();
}

/// json0 also puts each text under the key `value`.
std::string lldp_text(const std::optional<JsonValue>& json) {
  if (!json) return {};
  const JsonValue element = unwrapped(*json);
  return element.is_object() ? element.text_or("value") : element.text();
}

/// In json, a chassis that has a name is wrapped in an object under it.
LldpChassis read_chassis(JsonValue json) {
  json = unwrapped(json);
  LldpChassis chassis;
  if (const auto members = json.members();
      members.size() == 1 && members[0].first != "id" && members[0].second.is_object()) {
    chassis.name = members[0].first;
    json = members[0].second;
  } else {
    chassis.name = lldp_text(json.find("name"));
  }
  chassis.id = lldp_text(json.at("id"));
  for (const JsonValue& address : one_or_many(json.find("mgmt-ip")))
    chassis.addresses.push_back(canonical_address(lldp_text(address)));
  return chassis;
}

/// A port that goes by a MAC address or an index has its name in the description.
void name_port(LldpNeighbour& neighbour, const std::string& id, std::string_view id_type,
               const std::string& description) {
  const bool is_name = id_type != "mac" && !parse_integer(id);
  neighbour.port = is_name || description.empty() ? id : description;
  neighbour.names = {.advertised = is_name ? id : "", .description = description};
}

LldpNeighbour read_neighbour(const std::string& local_port, const JsonValue& json) {
  LldpNeighbour neighbour{local_port, read_chassis(json.at("chassis"))};
  const JsonValue port = unwrapped(json.at("port"));
  const JsonValue id = unwrapped(port.at("id"));
  name_port(neighbour, id.at("value").text(), id.text_or("type"), lldp_text(port.find("descr")));
  return neighbour;
}

void read_lldpctl(const TextFile& file, LldpDump& dump) {
  const JsonValue json = JsonValue::parse(file);
  if (json.members().empty()) return;
  if (const auto local = json.find("lldp_loc_chassis"))
    dump.self = read_chassis(unwrapped(local->at("local-chassis")).at("chassis"));
  for (const JsonValue& part : one_or_many(json.at("lldp"))) {
    for (const JsonValue& entry : one_or_many(part.find("interface"))) {
      if (const auto name = entry.find("name"); name && !name->is_object())
        dump.neighbours.push_back(read_neighbour(name->text(), entry));
      else
        for (const auto& [local_port, heard] : entry.members())
          dump.neighbours.push_back(read_neighbour(local_port, heard));
      if (dump.neighbours.size() > max_neighbour_count)
        entry.fail(
            fmt::format("the dump is beyond the limit of {} neighbours; give each host and "
                        "switch a file of its own",
                        max_neighbour_count));
    }
  }
}

/// Each `X TLV` line is followed by its value, most of them as `Type: value`.
void read_hccn_lldp(const TextFile& file, LldpDump& dump) {
  LldpNeighbour neighbour;
  std::string heading;
  std::string port;
  std::string port_type;
  std::string description;
  for (Lines lines(file, Lines::Comments::kept); lines.next();) {
    const std::string_view line = lines.text();
    const std::size_t colon = line.find(": ");
    const std::string value(trim(line.substr(colon == std::string_view::npos ? 0 : colon + 1)));
    if (line.ends_with(" TLV")) {
      heading = to_lower(line);
      continue;
    }
    if (heading == "chassis id tlv") neighbour.chassis.id = value;
    if (heading == "port id tlv") port = value;
    if (heading == "port id tlv") port_type = to_lower(line.substr(0, colon));
    if (heading == "port description tlv") description = line;
    if (heading == "system name tlv") neighbour.chassis.name = line;
    if (heading == "management address tlv")
      neighbour.chassis.addresses.push_back(canonical_address(value));
    heading.clear();
  }
  name_port(neighbour, port, port_type, description);
  if (neighbour.chassis.id.empty() || neighbour.port.empty())
    throw InputError(file.name +
                     ": this is no LLDP dump with a chassis and a port; save the output of "
                     "`lldpctl -f json` or `hccn_tool -i N -lldp -g`, or move the file away");
  dump.neighbours.push_back(std::move(neighbour));
}

/// What a redirected command leaves behind when it fails.
bool is_blank_file(const std::filesystem::path& path) {
  std::ifstream stream(path);
  return (stream >> std::ws).eof();
}

std::vector<std::filesystem::path> files_below(const std::string& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.'))
      entry.disable_recursion_pending();
    else if (!entry->is_directory(error))
      paths.push_back(entry->path());
  }
  if (error) throw InputError(folder + ": " + error.message() + "; give a folder of LLDP dumps");
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

LldpDump read_lldp_dump(const TextFile& file, const std::string& owner) {
  LldpDump dump{.owner = owner};
  if (const std::string_view text = trim(file.text); text.starts_with('{') || text.starts_with('/'))
    read_lldpctl(file, dump);
  else
    read_hccn_lldp(file, dump);
  return dump;
}

std::vector<LldpChassis> read_switch_addresses(const TextFile& file) {
  std::vector<LldpChassis> switches;
  read_csv(file, {"name", "address"}, [&](const CsvRow& row) {
    const std::string_view without_prefix = split(row.text("address"), '/').front();
    switches.push_back(
        {.name = std::string(row.text("name")), .addresses = {canonical_address(without_prefix)}});
  });
  return switches;
}

LldpRecords read_lldp_folder(const std::string& folder) {
  LldpRecords records;
  for (const std::filesystem::path& path : files_below(folder)) {
    std::filesystem::path owner = path.lexically_relative(folder);
    if (owner == "addresses.csv") {
      records.addresses = read_switch_addresses(read_text_file(path, max_dump_bytes));
      continue;
    }
    if (owner.extension() == ".json" || owner.extension() == ".txt") owner.replace_extension();
    LldpDump dump;
    if (!is_blank_file(path)) dump = read_lldp_dump(read_text_file(path, max_dump_bytes), owner);
    if (dump.neighbours.empty()) records.empty_files.push_back(path.lexically_relative(folder));
    if (!dump.owner.empty()) records.dumps.push_back(std::move(dump));
  }
  if (records.dumps.empty() && records.empty_files.empty())
    throw InputError(folder +
                     ": there is no LLDP dump in it; save `lldpctl -f json` of each host "
                     "and switch there as NAME.json");
  return records;
}

}  // namespace fabricscope
