#pragma once

#include <string>

#include "model/probing/diagnosis.h"

namespace fabricscope {

/// One line: what is wrong, where and how much.
std::string headline(const Finding& finding);
/// What an operator should do next, as a sentence.
std::string advice(const Finding& finding);
/// The headline, then both ends, since when, how sure, the evidence and the advice, a line each.
std::string describe(const Finding& finding);
/// The endpoints that have no known link, and the hosts that offer not all their NICs.
std::vector<std::string> unprobed_nodes(const Diagnosis& diagnosis);
/// All findings under a line that sums the run up.
std::string describe(const Diagnosis& diagnosis);
/// The verdict of a run that concentrated on one link.
std::string describe_link(const Diagnosis& diagnosis, LinkId link);

}  // namespace fabricscope
