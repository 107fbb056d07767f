#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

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

}  // namespace fabricscope::diagnosing
