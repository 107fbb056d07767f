#pragma once

#include <optional>
#include <vector>

#include "analysis/diagnosis/causes/pause_roots.h"
#include "analysis/diagnosis/detector/verdict.h"

namespace fabricscope::diagnosing {

/// Adds the queues at which pauses begin, but for those that another fault on their link explains.
/// An endpoint that pauses because of one is no source of its own.
void merge_roots(const Context& context, std::vector<Verdict> roots,
                 std::vector<Verdict>& verdicts);

/// Pauses spread from their source, so the queues that began with them are not faults of their own.
/// Returns the links of those that it took out.
std::vector<LinkId> fold_into_pause_sources(const Context& context, const PauseRoots& pauses,
                                            std::vector<Verdict>& verdicts);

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
