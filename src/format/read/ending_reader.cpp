#include "format/read/ending_reader.h"

#include "base/small_file.h"

namespace heapreel::format {

Ending read_ending(const Recording& recording, bool live) {
  using Kind = Ending::Kind;
  const std::optional<Ending> written =
      parse_ending(read_small_file(recording.path() + "/" + kEndingFile, kEndingSize));
  if (written && written->kind != Kind::kRunning) return *written;
  if (recording.complete()) return {Kind::kExit};
  if (!recording.epochs().empty() && recording.epochs().back().cause == Cause::kCrash) return {Kind::kCrash};
  return {live ? Kind::kRunning : Kind::kKilled};
}

}  // namespace heapreel::format
