#pragma once

// The records of Stream::kWatches, which come in the order in which things happened. The rules of records.h apply.
//
// A Write in this stream stands for a site: a thread, an instruction and a stack. It comes before the first change that
// names it, and its time, address and register values are those of that change only.

#include "format/records.h"

namespace heapreel::format {

enum class Arming : uint8_t {
  kArmed = 1,    // Every store to the path is logged.
  kWaiting = 2,  // The path leads nowhere. A store that makes it lead somewhere is logged.
  kGap = 3,      // Stores may go unseen.
};

// Holds until the watch's next one. Each epoch begins with one for every watch; without one, a watch is in a gap.
// There is also one whenever the slot comes to lie in another object.
struct WatchStatus {
  uint32_t watch = 0;
  uint64_t time_ns = 0;
  Arming arming{};
  Bytes reason;
  Address klass;             // The class that the path starts at, once it is loaded.
  uint32_t class_steps = 0;  // How many of the path's steps spell that class's name.
  HEAPREEL_RECORD(kWatchStatus, self.watch, self.time_ns, self.arming, self.reason, self.klass, self.class_steps)
};

// A referent is described on the spot, since it may be gone by the next state.
struct WatchedValue {
  uint8_t type = 0;     // HotSpot's BasicType, from 4 for boolean to 12 for a reference.
  uint64_t bits = 0;    // A primitive's bytes, zero-extended, or the referent's address at that time.
  Bytes class_name;     // The referent's, as the VM has it. Empty for null, and where no object starts.
  uint32_t length = 0;  // Of an array, or of the whole text.
  Bytes text;           // The first UTF-16 units of a String or of an enum constant's name.
  bool is_enum = false;
  uint8_t boxed_type = 0;  // For an Integer or another box, else 0.
  uint64_t boxed_bits = 0;
  HEAPREEL_RECORD(kWatchedValue, self.type, self.bits, self.class_name, self.length, self.text, self.is_enum,
                  self.boxed_type, self.boxed_bits)
};

enum class ChangeKind : uint8_t {
  kStore = 1,     // To the watched slot itself, perhaps of the value that it held.
  kRedirect = 2,  // To a link on the way, after which the path leads to another value, or to none, or newly to one.
  kArming = 3,    // No store: the value that was found when the class was loaded or a gap ended. It has no `before`.
};

struct WatchedChange {
  uint32_t watch = 0;
  uint32_t element = 0;  // Counted from the first of a range.
  ChangeKind kind{};
  uint64_t time_ns = 0;
  uint32_t collections = 0;
  uint64_t site = 0;  // 0 for kArming.
  Address owner;      // The object that holds the slot, at that time. Null if the path now leads nowhere.
  Address slot;
  Bytes before;  // A WatchedValue record each, or empty if the path led nowhere.
  Bytes after;
  HEAPREEL_RECORD(kWatchedChange, self.watch, self.element, self.kind, self.time_ns, self.collections, self.site,
                  self.owner, self.slot, self.before, self.after)
};

}  // namespace heapreel::format
