#include "base/trouble.h"

namespace heapreel {

std::string_view advice_for(Trouble trouble) {
  switch (trouble) {
    case Trouble::kNotHotSpot:
      return "use an OpenJDK build, with -XX:+UseG1GC, -XX:+UseParallelGC or -XX:+UseSerialGC";
    case Trouble::kNoJvmti:
      return "use the server VM";
    case Trouble::kUnsupportedCollector:
      return "run with -XX:+UseG1GC, -XX:+UseParallelGC or -XX:+UseSerialGC";
    case Trouble::kHeapTooLarge:
      return "lower -Xmx";
    case Trouble::kLargePages:
      return "run with -XX:-UseLargePages, or with -XX:+UseTransparentHugePages";
    case Trouble::kHeapInFile:
      return "run without -XX:AllocateHeapAt";
    case Trouble::kShortOfMemory:
      return "while that is so, cuts on the clock are put off and others hold the program until they are saved";
    case Trouble::kDeafThread:
      return "if it writes to a critical array, the process will die";
    case Trouble::kOther:
      break;
  }
  return "";
}

}  // namespace heapreel
