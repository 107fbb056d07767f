#pragma once

#include <array>
#include <cstdint>

/// The binary interface of CANN's HccnRping calls, as of hcomm 8958adbf, in names of our own.
namespace fabricscope::hw::rping {

inline constexpr std::uint32_t listening_port = 13886;
inline constexpr std::uint32_t most_payload_bytes = 1500;
inline constexpr std::uint32_t most_targets_per_call = 16;
/// Each reply of a task takes this much of the result buffer, which must have room to spare.
inline constexpr std::uint32_t record_bytes = 2048;

enum class Status : int { success, again, failed, bad_parameter };
using Context = void*;

struct Settings {
  /// 0 is RoCE.
  int mode = 0;
  std::uint32_t port = listening_port;
  /// Sizes its queues, at four entries each.
  std::uint32_t npu_count = 0;
  std::uint32_t buffer_bytes = 0;
  /// Of the replies.
  std::uint32_t service_level = 0;
  std::uint32_t traffic_class = 0;
  const char* address = nullptr;
};

/// The library keys targets by their destination, and ignores a second one for it.
struct Target {
  std::uint32_t source_port = 0;
  /// 0 is IP.
  std::uint32_t address_type = 0;
  std::uint32_t service_level = 0;
  std::uint32_t traffic_class = 0;
  std::uint32_t port = listening_port;
  std::uint32_t payload_bytes = 0;
  std::array<char, most_payload_bytes> payload{};
  const char* source = nullptr;
  const char* destination = nullptr;
};

struct AddingOptions {
  std::uint32_t connect_timeout_ms = 0;
  std::array<std::uint8_t, 32> reserved{};
};

/// Its times go unused: the "mean" halves the weight of the past with each packet.
struct Result {
  static constexpr int valid = 2;

  std::uint32_t sent_count = 0;
  /// Late ones too.
  std::uint32_t received_count = 0;
  std::array<std::uint32_t, 3> times_us{};
  int state = 0;
  std::array<std::uint32_t, 5> reserved{};
};

struct Stamp {
  std::uint64_t seconds = 0;
  std::uint64_t microseconds = 0;
};

/// The head of a reply's record.
struct Record {
  std::array<char, 64> source{};
  std::array<char, 64> destination{};
  std::array<std::uint32_t, 4> unused{};
  /// The request leaves and arrives, and the reply leaves and arrives.
  std::array<Stamp, 4> stamps{};
};

static_assert(sizeof(Settings) == 32 && sizeof(Target) == 1544 && sizeof(AddingOptions) == 36 &&
              sizeof(Result) == 44 && sizeof(Record) == 208);

using Init = Status(std::uint32_t logical_id, Settings*, Context*);
using Deinit = Status(Context);
using AddTargets = Status(Context, std::uint32_t count, Target*, AddingOptions*);
using RemoveTargets = Status(Context, std::uint32_t count, Target*);
/// It waits `interval_ms` after each packet, to whichever target.
using Start = Status(Context, std::uint32_t packet_count, std::uint32_t interval_ms,
                     std::uint32_t timeout_ms);
using Stop = Status(Context);
/// `again` while it sends. It does not wait for the last replies.
using GetResults = Status(Context, std::uint32_t count, Target*, Result*);
using GetRecords = Status(Context, void** records, std::uint32_t* size_bytes);
/// These two are AscendCL's, and return 0 for success.
using LogicalId = int(std::int32_t physical_id, std::int32_t* logical_id);
using SetDevice = int(std::int32_t logical_id);

}  // namespace fabricscope::hw::rping
