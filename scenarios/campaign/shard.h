#pragma once

#include <cstdint>
#include <string_view>

namespace fabricscope {

/// This process's part in a campaign that several share through one output folder.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;
  /// The shards were started together, by mpirun or srun, and their output goes to one place.
  /// Otherwise they may run at any times, as the tasks of a job array do.
  bool is_gang = false;
  /// How many shards run on this machine.
  std::uint32_t local_count = 1;
};

/// Reads `I/N`, where I counts from 0. Throws InputError.
Shard parse_shard(std::string_view text);

/// What mpirun, srun and Slurm's job arrays tell a process through its environment.
Shard shard_from_environment();

/// The cores that this shard may fill without crowding the others on its machine.
unsigned default_job_count(const Shard& shard);

}  // namespace fabricscope
