#pragma once

// What goes wrong in the recorder, as a code that programs can act on and as words for people.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace heapreel {

// If this names a file that does not exist, the recorder writes its first trouble there: the code as one byte, then
// what happened. It is for `doctor`, which comes from the same build.
inline constexpr const char* kTroubleFileVariable = "HEAPREEL_TROUBLE_FILE";

enum class Trouble : uint8_t {
  kOther,
  kNotHotSpot,
  kNoJvmti,
  kUnsupportedCollector,
  kHeapTooLarge,
  kLargePages,
  kHeapInFile,
  kShortOfMemory,
  kDeafThread,
};

// What to do about it, or what follows from it. Empty for kOther and for a code that is not known. Safe in the handler.
std::string_view advice_for(Trouble trouble);

// Its message is the cause, and then the advice.
class TroubleError : public Error {
 public:
  TroubleError(Trouble trouble, const std::string& cause)
      : Error(cause + "; " + std::string(advice_for(trouble))), trouble_(trouble), cause_size_(cause.size()) {}

  Trouble trouble() const { return trouble_; }
  std::string_view cause() const { return {what(), cause_size_}; }

 private:
  Trouble trouble_;
  size_t cause_size_;
};

}  // namespace heapreel
