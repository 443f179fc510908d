#include "format/read/ending_reader.h"

#include "base/small_file.h"

namespace heapreel::format {

Ending read_ending(const Recording& recording, bool live) {
  const std::optional<Ending> written =
      parse_ending(read_small_file(recording.path() + "/" + kEndingFile, kEndingSize));
  if (written && written->kind != Ending::Kind::kRunning) return *written;
  if (recording.complete()) return {Ending::Kind::kExit};
  if (!recording.epochs().empty() && recording.epochs().back().cause == Cause::kCrash) return {Ending::Kind::kCrash};
  return {live ? Ending::Kind::kRunning : Ending::Kind::kKilled};
}

}  // namespace heapreel::format
