#include "sim/flow/queues/footage.h"

#include <algorithm>

namespace fabricscope::fluid {

const Queues& Footage::at(Duration time) const {
  return still ? *still : loop->at((offset + time) % loop->length());
}

void Footage::for_each(Duration from, Duration until, double factor, const Visit& visit) const {
  if (still) return visit(*still, to_ns(until - from) / 1e9 * factor);
  const Duration length = loop->length();
  from += offset;
  until += offset;
  const std::int64_t turn_count = until / length - from / length;
  if (turn_count == 0) return loop->for_each(from % length, until % length, factor, visit);
  loop->for_each(from % length, length, factor, visit);
  if (turn_count > 1)
    loop->for_each({}, length, factor * static_cast<double>(turn_count - 1), visit);
  loop->for_each({}, until % length, factor, visit);
}

void Tape::append(const Footage& footage, Duration length) {
  if (footage.still && !pieces_.empty() && pieces_.back().still == footage.still) {
    ends_.back() += length;
    return;
  }
  size_bytes_ += sizeof footage + (footage.still ? footage.still->size_bytes() : 0);
  ends_.push_back(this->length() + length);
  pieces_.push_back(footage);
}

std::size_t Tape::piece_at(Duration time) const {
  return std::ranges::upper_bound(ends_, time) - ends_.begin();
}

const Queues& Tape::at(Duration time) const {
  const std::size_t piece = piece_at(time);
  return pieces_[piece].at(time - start_of(piece));
}

void Tape::for_each(Duration from, Duration until, double factor,
                    const Footage::Visit& visit) const {
  for (std::size_t piece = piece_at(from); from < until; from = ends_[piece++]) {
    const Duration start = start_of(piece);
    pieces_[piece].for_each(from - start, std::min(until, ends_[piece]) - start, factor, visit);
  }
}

}  // namespace fabricscope::fluid
