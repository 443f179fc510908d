#pragma once

#include "analysis/writes/logged_write.h"

namespace heapreel::analysis {

enum class Certainty : uint8_t { kUnknown, kFirstTouch, kExact };

const char* name_of(Certainty certainty);

// Who gave a slot its value.
struct Attribution {
  Certainty certainty = Certainty::kUnknown;
  std::optional<LoggedWrite> writer;  // Set unless the certainty is kUnknown.
  std::optional<LoggedWrite> lead;    // Without a writer: a logged store to the slot, or to its object.
  std::string reason;                 // Why the writer is unknown.
  std::string lead_hit;  // If the lead went to another part of the object: a slot's name, "(lock)" or "(header)".

  // With no writer, for that reason. A writer becomes the lead.
  Attribution doubted(std::string why) const;
};

}  // namespace heapreel::analysis
