#include "scenarios/campaign/shard.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "model/basics/error.h"
#include "model/basics/text.h"
#include "scenarios/process_pool.h"

namespace fabricscope {
namespace {

constexpr std::int64_t max_shard_count = 1'000'000;

std::optional<std::int64_t> environment_number(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? std::nullopt : parse_integer(text);
}

Shard checked_shard(std::int64_t index, std::int64_t count, std::string_view source) {
  if (index < 0 || index >= count || count > max_shard_count)
    throw InputError(
        fmt::format("{} gives shard {} of {}, but shards count from 0, up to {} in all", source,
                    index, count, max_shard_count));
  return {static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(count)};
}

std::optional<Shard> gang_shard(const char* rank_name, const char* size_name,
                                std::int64_t local_count) {
  const auto rank = environment_number(rank_name);
  const auto size = environment_number(size_name);
  if (!rank || !size || *size == 1) return std::nullopt;
  Shard shard = checked_shard(*rank, *size, rank_name);
  shard.is_gang = true;
  shard.local_count = static_cast<std::uint32_t>(std::clamp<std::int64_t>(local_count, 1, *size));
  return shard;
}

std::optional<Shard> launcher_shard() {
  if (const auto shard = gang_shard("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                                    environment_number("OMPI_COMM_WORLD_LOCAL_SIZE").value_or(1)))
    return shard;
  // MPICH and Intel MPI.
  if (const auto local_count = environment_number("MPI_LOCALNRANKS"))
    return gang_shard("PMI_RANK", "PMI_SIZE", *local_count);
  // Not SLURM_NTASKS: a batch script has that too, although it runs only once.
  const std::int64_t tasks = environment_number("SLURM_STEP_NUM_TASKS").value_or(1);
  const std::int64_t nodes =
      std::max<std::int64_t>(environment_number("SLURM_STEP_NUM_NODES").value_or(1), 1);
  return gang_shard("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", (tasks - 1) / nodes + 1);
}

std::optional<Shard> array_shard() {
  const auto id = environment_number("SLURM_ARRAY_TASK_ID");
  const auto count = environment_number("SLURM_ARRAY_TASK_COUNT");
  if (!id || !count) return std::nullopt;
  const std::int64_t first = environment_number("SLURM_ARRAY_TASK_MIN").value_or(0);
  if (environment_number("SLURM_ARRAY_TASK_MAX").value_or(first + *count - 1) != first + *count - 1)
    throw InputError(
        "the ids of this job array have gaps; number them in a row, or pass --shard I/N");
  return checked_shard(*id - first, *count, "SLURM_ARRAY_TASK_ID");
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const auto index = parse_integer(parts.front());
  const auto count = parse_integer(parts.back());
  if (parts.size() != 2 || !index || !count)
    throw InputError(quote(text) + " is not I/N, as in 0/4");
  return checked_shard(*index, *count, quote(text));
}

Shard shard_from_environment() {
  const std::optional<Shard> launcher = launcher_shard();
  const std::optional<Shard> array = array_shard();
  if (!launcher || !array) return launcher.value_or(array.value_or(Shard{}));
  Shard shard = checked_shard(std::int64_t{array->index} * launcher->count + launcher->index,
                              std::int64_t{array->count} * launcher->count, "the job array");
  shard.local_count = launcher->local_count;
  return shard;
}

unsigned default_job_count(const Shard& shard) {
  return std::clamp(std::thread::hardware_concurrency() / shard.local_count, 1U,
                    available_core_count());
}

}  // namespace fabricscope
