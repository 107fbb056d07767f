#include "topologies/import/dot_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "model/basics/error.h"
#include "model/basics/log.h"
#include "model/basics/text.h"
#include "model/graph/topology.h"
#include "topologies/import/dot_tokens.h"

namespace fabricscope {
namespace {

/// cgraph needs about 30 times the text's size in memory. The limit holds for the text as it would
/// be with every set, default and subgraph written out.
constexpr double max_dot_bytes = 256 << 20;
/// The text that costs as much as a subgraph, and as a node or an edge in one more subgraph.
constexpr double subgraph_bytes = 1024;
constexpr double membership_bytes = 8;
/// Every node and edge has room for every attribute that any has.
constexpr double max_attribute_slots = 1 << 26;
constexpr double max_attribute_names = 4096;
constexpr double max_node_mentions = 4 * max_link_count;

/// Some nodes, each as often as it was named.
struct NodeSet {
  double count = 0;
  double name_bytes = 0;

  void operator+=(const NodeSet& other) {
    count += other.count;
    name_bytes += other.name_bytes;
  }
};

/// A graph or a subgraph, and its current statement.
struct DotScope {
  std::string_view name;
  NodeSet members;
  /// The attributes that new nodes and edges take, by key, and their size in all.
  std::map<std::string_view, double> defaults;
  double default_bytes = 0;
  /// The two sides of the last `--`.
  NodeSet tails;
  NodeSet heads;
  /// The nodes or edges that an attribute list would apply to. None: it sets defaults.
  double subject_count = 0;
};

class DotCensus {
 public:
  explicit DotCensus(const TextFile& file) : file_(file), tokens_(file.text) {}

  DotOutline take() {
    DotOutline outline;
    if (tokens_.is_keyword("strict")) outline.strict_at = tokens_.position();
    while (!tokens_.is('{') && !tokens_.at_end()) tokens_.advance();
    open_scope({});
    while (!scopes_.empty() && !tokens_.at_end()) read_part();
    outline.end = tokens_.position();
    if (!tokens_.at_end() && !tokens_.is(';'))
      log_warning(fmt::format("{}:{}: left out what follows the first graph", file_.name, line()));
    return outline;
  }

 private:
  std::ptrdiff_t line() const {
    return std::ranges::count(std::string_view(file_.text).substr(0, tokens_.position()), '\n') + 1;
  }

  void check(double count, double limit, std::string_view what) const {
    if (count > limit)
      throw InputError(fmt::format("{}:{}: the graph is beyond the limit of {:.0f} {}", file_.name,
                                   line(), limit, what));
  }

  void spend(double bytes) {
    check(bytes_ += bytes, max_dot_bytes,
          "bytes, with its sets, defaults and subgraphs written out; list each cable by itself");
    check((static_cast<double>(nodes_.size()) + edge_count_ + subgraph_count_) *
              static_cast<double>(keys_.size()),
          max_attribute_slots, "nodes and edges times attribute names; use fewer names");
  }

  double object_bytes() const {
    return scopes_.back().default_bytes +
           membership_bytes * static_cast<double>(scopes_.size() - 1);
  }

  std::string_view take_word() {
    const std::string_view word = tokens_.word();
    // cgraph copies all that it has joined for each further piece.
    spend(static_cast<double>(word.size()) * (1 + static_cast<double>(tokens_.join_count()) / 64));
    tokens_.advance();
    return word;
  }

  void read_part() {
    if (tokens_.is('}')) return close_scope();
    if (tokens_.is('[')) return read_attribute_list();
    if (tokens_.is('-')) {
      end_operand();
      is_continued_ = true;
      return tokens_.advance();
    }
    if (tokens_.is(',') || tokens_.is(':')) {
      const bool is_port = tokens_.is(':');
      tokens_.advance();
      is_continued_ = !is_port;
      if (is_port && tokens_.is_word())
        scopes_.back().heads.name_bytes += static_cast<double>(take_word().size());
      return;
    }
    if (!std::exchange(is_continued_, false)) end_statement();
    if (tokens_.is('{') || tokens_.is_keyword("subgraph")) return open_subgraph();
    if (!tokens_.is_word() || tokens_.is_keyword("node") || tokens_.is_keyword("edge") ||
        tokens_.is_keyword("graph"))
      return tokens_.advance();
    const std::string_view word = take_word();
    if (tokens_.is('='))
      read_value(word);
    else
      add_node(word);
  }

  void add_node(std::string_view name) {
    nodes_.insert(name);
    check(static_cast<double>(nodes_.size()), max_node_count, "nodes; give a part of it");
    check(++mention_count_, max_node_mentions, "mentions of nodes; give a part of it");
    add_operand({1, static_cast<double>(name.size())});
    spend(object_bytes());
  }

  void add_operand(const NodeSet& nodes) {
    scopes_.back().heads += nodes;
    scopes_.back().members += nodes;
  }

  void end_operand() {
    DotScope& scope = scopes_.back();
    const double count = scope.tails.count * scope.heads.count;
    check(edge_count_ += count, max_link_count,
          "links; an edge between two sets of nodes is a cable for every pair");
    // The names of one pair have been counted as they were read.
    if (count > 1)
      spend(scope.tails.name_bytes * scope.heads.count +
            scope.heads.name_bytes * scope.tails.count);
    spend(count * object_bytes());
    scope.subject_count += count;
    scope.tails = std::exchange(scope.heads, {});
  }

  void end_statement() {
    end_operand();
    scopes_.back().tails = {};
    scopes_.back().subject_count = 0;
  }

  /// Returns the size of the key and its value.
  double read_value(std::string_view key) {
    keys_.insert(key);
    check(static_cast<double>(keys_.size()), max_attribute_names, "attribute names; use fewer");
    tokens_.advance();
    return static_cast<double>(key.size() + (tokens_.is_word() ? take_word().size() : 0));
  }

  void read_attribute_list() {
    if (scopes_.back().heads.count > 0) end_operand();
    DotScope& scope = scopes_.back();
    const double count = scope.subject_count > 0 ? scope.subject_count : scope.tails.count;
    for (tokens_.advance(); !tokens_.is(']') && !tokens_.at_end();) {
      if (!tokens_.is_word()) {
        tokens_.advance();
      } else if (const std::string_view key = take_word(); tokens_.is('=')) {
        const double bytes = read_value(key);
        double& most = scope.defaults[key];
        if (count > 0)
          spend(bytes * (count - 1));
        else if (bytes > most)
          scope.default_bytes += bytes - std::exchange(most, bytes);
      }
    }
    tokens_.advance();
  }

  void open_subgraph() {
    if (!tokens_.is('{')) tokens_.advance();
    const std::string_view name = tokens_.is_word() ? take_word() : "";
    ++subgraph_count_;
    spend(subgraph_bytes);
    if (tokens_.is('{')) open_scope(name);
  }

  void open_scope(std::string_view name) {
    scopes_.push_back(
        {.name = name, .default_bytes = scopes_.empty() ? 0 : scopes_.back().default_bytes});
    tokens_.advance();
  }

  void close_scope() {
    end_statement();
    DotScope closed = scopes_.back();
    scopes_.pop_back();
    tokens_.advance();
    // A subgraph that is opened again keeps its nodes.
    if (!closed.name.empty()) closed.members += named_[closed.name];
    closed.members.count = std::min(closed.members.count, static_cast<double>(nodes_.size()));
    if (!closed.name.empty()) named_[closed.name] = closed.members;
    if (!scopes_.empty()) add_operand(closed.members);
  }

  const TextFile& file_;
  DotTokens tokens_;
  std::vector<DotScope> scopes_;
  /// Whether the next node belongs to the current statement.
  bool is_continued_ = false;
  std::unordered_set<std::string_view> nodes_;
  std::unordered_set<std::string_view> keys_;
  std::map<std::string_view, NodeSet> named_;
  double mention_count_ = 0;
  double edge_count_ = 0;
  double subgraph_count_ = 0;
  double bytes_ = 0;
};

}  // namespace

DotOutline check_dot_limits(const TextFile& file) {
  if (static_cast<double>(file.text.size()) > max_dot_bytes)
    throw InputError(fmt::format("{}: a DOT file is limited to {}", file.name,
                                 format_size(static_cast<std::uint64_t>(max_dot_bytes))));
  return DotCensus(file).take();
}

}  // namespace fabricscope
