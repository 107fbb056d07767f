#pragma once

#include <future>
#include <optional>

#include "hw/metrics/http_client.h"
#include "hw/metrics/switch_queries.h"
#include "model/graph/topology.h"
#include "model/probing/diagnosis.h"
#include "model/probing/probe_backend.h"

namespace fabricscope::hw {

/// Switch ports' counters from a Prometheus server, which is asked in the background and never
/// holds up a round. It scrapes far less often than rounds come, so each round gets its share of
/// the latest rates.
class SwitchCounters {
 public:
  /// Throws InputError for a bad URL.
  SwitchCounters(const std::string& url, SwitchQueries settings);

  /// What the fabric's switch ports counted since the last call.
  std::vector<CounterSample> read(const Topology& topology, Instant now);
  /// Why there are none, or only some.
  const std::optional<Note>& note() const { return note_; }
  /// Of the last `read`.
  std::size_t port_count() const { return port_count_; }

 private:
  /// By the labels of switch and port, and then by column.
  using Readings = std::map<std::pair<std::string, std::string>, std::map<std::string, double>>;

  Readings ask() const;
  void take_answer(Instant now);
  void set_note(std::optional<Note> note);

  HttpClient client_;
  SwitchQueries settings_;
  Readings readings_;
  /// The fractions of events that no round has had yet.
  Readings rests_;
  std::string failure_;
  bool has_answer_ = false;
  std::optional<Note> note_;
  std::size_t port_count_ = 0;
  std::optional<Instant> last_read_;
  Instant next_query_{};
  std::future<Readings> answer_;
};

}  // namespace fabricscope::hw
