#include "sim/traffic/input/request.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/basics/text.h"
#include "sim/traffic/chakra/trace_program.h"
#include "sim/traffic/input/placement.h"
#include "sim/traffic/input/workload_file.h"

namespace fabricscope {
namespace {

void check_request(const TrafficRequest& request) {
  const std::string& dashes = request.key_prefix;
  const int source_count = (request.pattern ? 1 : 0) + (request.flows_file ? 1 : 0) +
                           (request.workload_files.empty() ? 0 : 1);
  if (source_count != 1)
    throw InputError(
        fmt::format("give exactly one of {0}pattern, {0}flows and {0}workload", dashes));
  if (request.pattern && !request.size_bytes)
    throw InputError(fmt::format("{0}pattern needs {0}bytes, such as 1MB", dashes));
  const auto only = [&](bool is_given, std::string_view key, bool fits, std::string_view where) {
    if (is_given && !fits)
      throw InputError(fmt::format("{}{} applies only to {}; remove it", dashes, key, where));
  };
  const std::optional<Pattern> pattern = request.pattern;
  only(request.size_bytes.has_value(), "bytes", pattern.has_value(), "a pattern");
  only(request.algorithm.has_value(), "algorithm", pattern && is_collective(*pattern),
       "the patterns all-reduce, all-gather, reduce-scatter and broadcast");
  only(request.src.has_value(), "src", pattern == Pattern::pair || pattern == Pattern::broadcast,
       "the patterns pair and broadcast");
  only(request.dst.has_value(), "dst", pattern == Pattern::pair || pattern == Pattern::incast,
       "the patterns pair and incast");
  only(request.src.has_value(), "src", request.job_count == 1, "a single job");
  only(request.dst.has_value(), "dst", request.job_count == 1, "a single job");
  only(request.start_unit.has_value(), dashes.empty() ? "start_unit" : "start-unit",
       request.flows_file.has_value(), "a file of flows");
  if (request.flows_file && request.job_count > 1)
    throw InputError("a file of flows cannot be cut into jobs; list the flows of all jobs in it");
}

std::vector<NodeId> requested_ranks(const TrafficRequest& request, const Topology& topology) {
  std::vector<NodeId> ranks = place_ranks(topology, request.placement, request.seed);
  if (request.rank_count > ranks.size())
    throw InputError(fmt::format("{} ranks do not fit on {}; ask for fewer",
                                 request.rank_count.value_or(0),
                                 count_of(ranks.size(), "endpoint")));
  ranks.resize(request.rank_count.value_or(ranks.size()));
  if (ranks.size() < std::size_t{2} * request.job_count)
    throw InputError(fmt::format("traffic needs two ranks for each job, and {} has {} in all",
                                 count_of(request.job_count, "job"),
                                 count_of(ranks.size(), "rank")));
  if (ranks.size() % request.job_count != 0)
    throw InputError(fmt::format("{} ranks do not divide into {} equal jobs; use {} ranks",
                                 ranks.size(), request.job_count,
                                 ranks.size() - ranks.size() % request.job_count));
  return ranks;
}

TrafficProgram pattern_program(const TrafficRequest& request, std::span<const NodeId> ranks,
                               OperationScheduler& scheduler) {
  const auto rank_of = [&](const std::optional<std::string>& name) -> std::optional<std::uint32_t> {
    if (!name) return std::nullopt;
    const auto found = std::ranges::find(ranks, endpoint_of(*name, scheduler.topology(), ranks));
    if (found == ranks.end())
      throw InputError(fmt::format("{} holds none of the {} ranks; name one that does, or use more",
                                   quote(*name), ranks.size()));
    return found - ranks.begin();
  };
  Operation operation{request.pattern.value_or(Pattern::pair),
                      checked_message_bytes(request.size_bytes.value_or(0)),
                      request.algorithm.value_or(Algorithm::automatic),
                      rank_of(request.src),
                      rank_of(request.dst),
                      true,
                      request.seed};
  TrafficProgram program{.rank_count = static_cast<std::uint32_t>(ranks.size())};
  program.phases.push_back(
      {.name = std::string(name_of(operation.pattern)),
       .exchange = scheduler.exchange(operation, {{ranks.begin(), ranks.end()}})});
  return program;
}

TrafficProgram workload_program(const TrafficRequest& request, const std::string& path,
                                std::span<const NodeId> ranks, OperationScheduler& scheduler) {
  const std::optional<chakra::TraceSet> set = chakra::read_trace_set(path, ranks.size());
  if (!set) return read_workload(read_text_file(path), ranks, scheduler, request.seed);
  const std::size_t count = set->traces.size();
  if (request.rank_count && request.workload_files.size() == 1 && count > 1 && count < ranks.size())
    throw InputError(fmt::format("{0}: rank {1} of the {2} asked for has no trace; add {0}.{1}.et",
                                 set->prefix, count, ranks.size()));
  return chakra::trace_program(*set, ranks, scheduler);
}

void add_job(TrafficProgram& all, TrafficProgram job, const std::string& prefix) {
  const auto offset = static_cast<std::uint32_t>(all.phases.size());
  for (Phase& phase : job.phases) {
    phase.name.insert(0, prefix);
    for (std::uint32_t& earlier : phase.after) earlier += offset;
    all.phases.push_back(std::move(phase));
  }
  all.rank_count += job.rank_count;
  for (OperationTally& tally : job.operations) {
    tally.name.insert(0, prefix);
    all.operations.push_back(std::move(tally));
  }
  for (std::string& warning : job.warnings)
    if (std::ranges::count(all.warnings, warning) == 0) all.warnings.push_back(std::move(warning));
}

}  // namespace

std::vector<TrafficProgram> build_jobs(const TrafficRequest& request,
                                       OperationScheduler& scheduler) {
  check_request(request);
  const std::vector<NodeId> ranks = requested_ranks(request, scheduler.topology());
  std::vector<TrafficProgram> jobs;
  const Library& library = scheduler.library();
  if (request.flows_file) {
    if (library.nccl || library.qp_count > 1)
      throw InputError(
          "a file of flows is sent as it stands, with no library and one QP a flow; remove those "
          "settings from it");
    jobs.push_back({.flows = read_flow_file(read_text_file(*request.flows_file),
                                            scheduler.topology(), ranks, request.start_unit),
                    .rank_count = static_cast<std::uint32_t>(ranks.size())});
    return jobs;
  }

  const std::size_t share = ranks.size() / request.job_count;
  if (request.pattern == Pattern::all_to_all) check_step_size(ranks.size() * (share - 1));
  for (std::size_t first = 0; first < ranks.size(); first += share) {
    auto room = std::span(ranks).subspan(first, share);
    if (request.pattern) jobs.push_back(pattern_program(request, room, scheduler));
    for (const std::string& file : request.workload_files) {
      if (room.empty())
        throw InputError(file +
                         ": the workloads before it take all ranks; give their groups sizes");
      jobs.push_back(workload_program(request, file, room, scheduler));
      room = room.subspan(jobs.back().rank_count);
    }
  }
  for (TrafficProgram& job : jobs) {
    job.library = library.name;
    job.qp_count = library.qp_count;
    job.warnings.insert(job.warnings.end(), scheduler.warnings().begin(),
                        scheduler.warnings().end());
  }
  return jobs;
}

TrafficProgram build_program(const TrafficRequest& request, OperationScheduler& scheduler) {
  std::vector<TrafficProgram> jobs = build_jobs(request, scheduler);
  if (jobs.size() == 1) return std::move(jobs.front());
  TrafficProgram all{.library = jobs.front().library, .qp_count = jobs.front().qp_count};
  for (std::size_t job = 0; job < jobs.size(); ++job)
    add_job(all, std::move(jobs[job]), fmt::format("job{}/", job));
  return all;
}

}  // namespace fabricscope
