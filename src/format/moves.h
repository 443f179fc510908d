#pragma once

// The encoding of Moves::runs. A run is three varints, all in words: its start less the last run's end, zigzagged;
// the same for its destination; its length.

#include "format/wire.h"

namespace heapreel::format {

// One or more adjacent objects that a collection moved together.
struct Move {
  AddressRange from;
  Address to;
  bool operator==(const Move&) const = default;
};

// Allocates nothing.
class MoveEncoder {
 public:
  explicit MoveEncoder(std::span<char> buffer) : buffer_(buffer) {}

  // While this holds, add() and take() both have room.
  bool has_room() const { return buffer_.size() - size_ >= 6 * kMaxVarintSize; }

  void add(Move move) {
    if (move.from.begin == pending_.from.end && move.to == pending_.to + pending_.from.size()) {
      pending_.from.end = move.from.end;
      return;
    }
    write_pending();
    pending_ = move;
  }

  // The runs so far, valid until the next add(), which starts afresh.
  Bytes take() {
    write_pending();
    const Bytes runs(buffer_.data(), size_);
    *this = MoveEncoder(buffer_);
    return runs;
  }

 private:
  static int64_t words_between(Address from, Address to) { return static_cast<int64_t>(to - from) / 8; }

  void write_pending() {
    if (pending_.from.empty()) return;
    Encoder encoder(buffer_.data() + size_);
    encoder(words_between(from_end_, pending_.from.begin), words_between(to_end_, pending_.to),
            pending_.from.size() / kWordSize);
    size_ += encoder.size();
    from_end_ = pending_.from.end;
    to_end_ = pending_.to + pending_.from.size();
  }

  std::span<char> buffer_;
  size_t size_ = 0;
  Move pending_;
  Address from_end_;
  Address to_end_;
};

template <class Visitor>
void for_each_move(Bytes runs, Visitor&& visit) {
  Address from;
  Address to;
  for (Decoder decoder(runs); !decoder.done();) {
    from += static_cast<uint64_t>(unzigzag(decoder.varint())) * kWordSize;
    to += static_cast<uint64_t>(unzigzag(decoder.varint())) * kWordSize;
    const uint64_t size = decoder.varint() * kWordSize;
    visit(Move{{from, from + size}, to});
    from += size;
    to += size;
  }
}

}  // namespace heapreel::format
