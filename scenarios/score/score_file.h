#pragma once

#include <string>

#include "model/io/json_reader.h"
#include "model/io/json_writer.h"
#include "scenarios/score/score.h"

namespace fabricscope {

/// Writes a score's members into an open object.
void write_score_members(JsonWriter& json, const Score& score);
/// Reads what write_score_members wrote.
Score read_score(const JsonValue& json);

/// For people: `link_loss on leaf0--spine1 (loss_rate 0.02)`.
std::string describe(const TrueFault& fault);
/// For people: the totals, a row for each fault, and the false blames.
std::string describe(const Score& score);

}  // namespace fabricscope
