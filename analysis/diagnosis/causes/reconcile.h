#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "analysis/diagnosis/causes/pause_roots.h"
#include "analysis/diagnosis/detector/incidents.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// A few dead flows are no second fault beside heavy or bursty loss, which kills a whole train now
/// and then, or beside a dead link, onto which they may have been rehashed with no trace to show
/// it.
void drop_chance_outages(const Context& context, std::vector<Verdict>& verdicts);

/// What kills a pinned flow takes a share of each sprayed one, which is no second fault next to it,
/// or further along those probes, unless it was open before.
void drop_sprayed_shares(const Context& context, const Evidence& losses, const Incidents& incidents,
                         std::vector<Verdict>& verdicts);

/// Adds what ports show. Where probes show the same trouble, the two become one verdict, which
/// names the port's link.
void merge_counted(const Context& context, std::vector<Verdict> counted,
                   std::vector<Verdict>& verdicts);

/// Adds the queues at which pauses begin, but for those that another fault on their link explains.
/// An endpoint that pauses because of one is no source of its own.
void merge_roots(const Context& context, std::vector<Verdict> roots,
                 std::vector<Verdict>& verdicts);

/// Pauses spread from their source, so the queues that began with them are not faults of their own.
/// Returns the links of those that it took out.
std::vector<LinkId> fold_into_pause_sources(const Context& context, const PauseRoots& pauses,
                                            std::vector<Verdict>& verdicts);

/// Links that a trace ended at, though it used to get further: outages where this round's sprayed
/// packets were lost there too. Routing that cannot adapt leaves no other sign of a dead link.
std::vector<Verdict> cut_links(const Context& context, const Evidence& losses,
                               std::span<const ArcId> trace_ends);

/// A verdict's confidence takes the other faults as known. Among very many lossy links they are
/// not, so a place must then be named in several rounds in a row. A burst, a node and a fault that
/// returns always need two: what began late in a round passes for these until the next one shows
/// it.
class LossSieve {
 public:
  explicit LossSieve(const Context& context) : context_(context) {}

  /// Once for each tick.
  void sift(Tick now, std::vector<Verdict>& verdicts);

 private:
  using Place = std::pair<std::optional<NodeId>, std::vector<LinkId>>;
  /// The rounds in a row in which a place has been named, and named as faulty still.
  struct Age {
    std::uint32_t named_count = 0;
    std::uint32_t current_count = 0;
  };

  const Context& context_;
  std::map<Place, Age> ages_;
};

/// Tells a few queues, which are findings, from the many of a job at work, which are a note.
class QueueSieve {
 public:
  explicit QueueSieve(const Context& context) : context_(context) {}

  /// Once for each tick. Takes the ordinary queues out of the verdicts.
  void sift(Tick now, std::vector<Verdict>& verdicts);
  /// The links of this round's queues, ascending: all of them, and those that were taken out.
  const std::vector<LinkId>& queued_links() const { return queued_; }
  const std::vector<LinkId>& ordinary_links() const { return ordinary_; }

 private:
  const Context& context_;
  std::optional<Tick> last_busy_;
  double usual_ns_ = 0;
  std::vector<LinkId> queued_;
  std::vector<LinkId> ordinary_;
};

}  // namespace fabricscope::diagnosing
