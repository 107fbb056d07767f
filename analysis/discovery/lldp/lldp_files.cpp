#include "analysis/discovery/lldp/lldp_files.h"

#include <algorithm>
#include <filesystem>

#include "model/basics/text.h"
#include "model/io/csv.h"
#include "model/io/json_reader.h"

namespace fabricscope {
namespace {

constexpr std::uint64_t max_dump_bytes = 64 << 20;

/// lldpctl writes a list of one as the item itself.
std::vector<JsonValue> one_or_many(const std::optional<JsonValue>& value) {
  if (!value) return {};
  return value->is_array() ? value->items() : std::vector{*value};
}

/// A chassis is wrapped in an object under its name, if it has one.
LldpChassis read_chassis(JsonValue json) {
  LldpChassis chassis;
  if (const auto members = json.members(); members.size() == 1 && members[0].first != "id") {
    chassis.name = members[0].first;
    json = members[0].second;
  }
  chassis.id = json.at("id").at("value").text();
  for (const JsonValue& address : one_or_many(json.find("mgmt-ip")))
    chassis.addresses.push_back(address.text());
  return chassis;
}

/// A port that goes by a MAC address or an index has its name in the description.
std::string read_port(const JsonValue& json) {
  const JsonValue id = json.at("id");
  const std::string value = id.at("value").text();
  const bool is_name = id.text_or("type") != "mac" && !parse_integer(value);
  return is_name ? value : json.text_or("descr", value);
}

void read_lldpctl(const TextFile& file, LldpDump& dump) {
  const JsonValue json = JsonValue::parse(file);
  const JsonValue lldp = json.at("lldp");
  if (lldp.is_array()) lldp.fail("this is the json0 format; save `lldpctl -f json` instead");
  if (const auto local = json.find("lldp_loc_chassis"))
    dump.self = read_chassis(local->at("local-chassis").at("chassis"));
  for (const JsonValue& entry : one_or_many(lldp.find("interface")))
    for (const auto& [local_port, heard] : entry.members())
      dump.neighbours.push_back(
          {local_port, read_chassis(heard.at("chassis")), read_port(heard.at("port"))});
}

/// Each `X TLV` line is followed by its value, most of them as `Type: value`.
void read_hccn_lldp(const TextFile& file, LldpDump& dump) {
  LldpNeighbour neighbour;
  std::string heading;
  for (const std::string_view raw_line : split(file.text, '\n')) {
    const std::string_view line = trim(raw_line);
    if (line.empty()) continue;
    const std::size_t colon = line.find(": ");
    const std::string value(trim(line.substr(colon == std::string_view::npos ? 0 : colon + 1)));
    const bool is_heading = line.ends_with(" TLV");
    if (!is_heading && heading == "chassis id tlv") neighbour.chassis.id = value;
    if (!is_heading && heading == "port id tlv") neighbour.port = value;
    if (!is_heading && heading == "system name tlv") neighbour.chassis.name = line;
    if (!is_heading && heading == "management address tlv")
      neighbour.chassis.addresses.push_back(value);
    heading = is_heading ? to_lower(line) : "";
  }
  if (neighbour.chassis.id.empty() || neighbour.port.empty())
    throw InputError(file.name +
                     ": this is no LLDP dump with a chassis and a port; save the output of "
                     "`lldpctl -f json` or `hccn_tool -i N -lldp -g`, or move the file away");
  dump.neighbours.push_back(std::move(neighbour));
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
  if (trim(file.text).starts_with('{'))
    read_lldpctl(file, dump);
  else
    read_hccn_lldp(file, dump);
  return dump;
}

LldpRecords read_lldp_folder(const std::string& folder) {
  LldpRecords records;
  for (const std::filesystem::path& path : files_below(folder)) {
    const TextFile file = read_text_file(path, max_dump_bytes);
    std::filesystem::path owner = path.lexically_relative(folder);
    if (owner == "addresses.csv") {
      read_csv(file, {"name", "address"}, [&](const CsvRow& row) {
        const Address without_prefix(split(row.text("address"), '/').front());
        records.addresses.push_back(
            {.name = std::string(row.text("name")), .addresses = {without_prefix}});
      });
    } else {
      if (owner.extension() == ".json" || owner.extension() == ".txt") owner.replace_extension();
      records.dumps.push_back(read_lldp_dump(file, owner));
    }
  }
  if (records.dumps.empty())
    throw InputError(folder +
                     ": there is no LLDP dump in it; save `lldpctl -f json` of each host "
                     "and switch there as NAME.json");
  return records;
}

}  // namespace fabricscope
