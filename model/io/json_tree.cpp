#include "model/io/json_tree.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>

#include "model/basics/error.h"
#include "model/basics/text.h"

namespace fabricscope {
namespace {

constexpr std::size_t max_json_depth = 64;
/// About 8 GB as a tree, and ten times the plan of the largest fabric.
constexpr std::size_t max_json_values = 100'000'000;
/// The links of the largest fabric. Longer lists are streamed.
constexpr std::size_t max_json_items = 1 << 22;

/// Walks a text without its indentation, which is most of a large rank table and costs the parser
/// as much as content does. No JSON string holds a line break, so none is changed.
struct Unindented {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  Unindented& operator++() {
    if (*at++ == '\n') at += std::strspn(at, " \t");
    return *this;
  }
  friend bool operator==(Unindented, Unindented) = default;

  /// Into a text that ends in a zero byte.
  const char* at;
};

/// Builds a tree from nlohmann's events. Its own builder cannot bound the depth or hand over
/// items, and lets the last of two equal keys win in silence.
class TreeBuilder {
 public:
  using Json = nlohmann::json;

  TreeBuilder(const TextFile& file, std::span<const JsonItemSink> sinks,
              std::span<const std::string_view> last_keys, Json& root)
      : file_(file), sinks_(sinks), last_keys_(last_keys), root_(root) {}

  bool null() { return scalar(nullptr); }
  bool boolean(bool value) { return scalar(value); }
  bool number_integer(std::int64_t value) { return scalar(value); }
  bool number_unsigned(std::uint64_t value) { return scalar(value); }
  bool number_float(double value, const std::string& /*text*/) { return scalar(value); }
  bool string(std::string& value) { return scalar(value); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    const auto [member, is_new] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    if (!is_new) fail("the key " + quote(name) + " appears twice; keep one");
    member_ = &member->second;
    if (open_.size() == 1) top_key_ = name;
    if (open_.size() <= 2) choose_sink(open_.size() == 1 ? name : top_key_ + "." + name);
    if (open_.size() > 1 || std::ranges::count(last_keys_, name) == 0) return true;
    *member_ = true;
    return false;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) {
    const char* start = file_.text.c_str();
    Unindented stop{start};
    for (; position > 0 && stop.at != start + file_.text.size(); --position) ++stop;
    const std::string_view before(start, stop.at);
    const auto line = std::count(before.begin(), before.end(), '\n') + 1;
    if (position > 0)
      throw InputError(
          fmt::format("{}:{}: the JSON ends too early; is the file cut off?", file_.name, line));
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read"));
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
    const std::size_t column = before.size() - before.rfind('\n') - 1;
    const bool follows_comma = (before.ends_with('}') || before.ends_with(']')) &&
                               trim(before.substr(0, before.size() - 1)).ends_with(',');
    throw InputError(
        fmt::format("{}:{}:{}: invalid JSON: {}", file_.name, line, column,
                    follows_comma ? "remove the comma before this bracket" : cause.substr(0, 200)));
  }

 private:
  void choose_sink(std::string_view path) {
    const auto sink = std::ranges::find(sinks_, path, &JsonItemSink::key);
    if (sink == sinks_.end()) return;
    sink_ = &*sink;
    streamed_ = member_;
    streamed_count_ = 0;
  }

  Json& add(Json value) {
    if (++value_count_ > max_json_values)
      fail("the file is beyond the limit of 100 million values");
    if (open_.empty()) return root_ = std::move(value);
    const bool is_member = open_.back()->is_object();
    if (open_.back()->size() + (is_member ? 0 : 1) > max_json_items)
      fail(fmt::format("this is beyond the limit of {} items", max_json_items));
    if (is_member) return *member_ = std::move(value);
    return open_.back()->emplace_back(std::move(value));
  }

  bool scalar(Json value) {
    add(std::move(value));
    return finish_value();
  }

  bool open(Json container) {
    if (open_.size() == max_json_depth)
      throw InputError(file_.name + ": the JSON is nested beyond the limit of 64 levels");
    open_.push_back(&add(std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return finish_value();
  }

  bool finish_value() {
    if (!open_.empty() && open_.back() == streamed_ && streamed_->is_array()) {
      sink_->consume(std::move(streamed_->back()), streamed_count_++);
      streamed_->clear();
    }
    return true;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    std::string path = json_path(root_, open_.back()).value_or("");
    if (std::find(open_.begin(), open_.end() - 1, streamed_) != open_.end() - 1 &&
        streamed_->is_array())
      path.replace(path.find("[0]"), 3, fmt::format("[{}]", streamed_count_));
    if (path.starts_with('.')) path.erase(0, 1);
    throw InputError(file_.name + ": " + (path.empty() ? "" : path + ": ") + cause);
  }

  const TextFile& file_;
  std::span<const JsonItemSink> sinks_;
  std::span<const std::string_view> last_keys_;
  Json& root_;
  std::vector<Json*> open_;
  std::string top_key_;
  Json* member_ = nullptr;
  const JsonItemSink* sink_ = nullptr;
  Json* streamed_ = nullptr;
  std::size_t streamed_count_ = 0;
  std::size_t value_count_ = 0;
};

}  // namespace

nlohmann::json parse_json_tree(const TextFile& file, std::span<const JsonItemSink> sinks,
                               std::span<const std::string_view> last_keys) {
  nlohmann::json root;
  TreeBuilder builder(file, sinks, last_keys, root);
  nlohmann::json::sax_parse(Unindented{file.text.c_str()},
                            Unindented{file.text.c_str() + file.text.size()}, &builder,
                            nlohmann::json::input_format_t::json,
                            /*strict=*/true, /*ignore_comments=*/true);
  return root;
}

std::optional<std::string> json_path(const nlohmann::json& root, const nlohmann::json* value) {
  if (&root == value) return "";
  if (!root.is_structured()) return std::nullopt;
  std::size_t index = 0;
  for (auto child = root.begin(); child != root.end(); ++child, ++index) {
    if (const auto rest = json_path(*child, value))
      return (root.is_array() ? fmt::format("[{}]", index) : "." + child.key()) + *rest;
  }
  return std::nullopt;
}

}  // namespace fabricscope
