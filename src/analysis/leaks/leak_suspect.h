#pragma once

#include <optional>

#include "analysis/objects/stack_frame.h"
#include "analysis/objects/value_view.h"

namespace heapreel::analysis {

struct ClassGrowth {
  std::string name;
  int64_t count = 0;
  int64_t bytes = 0;
};

// Code whose logged stores hit a suspect. It is a lead: the log holds only each page's first store of an epoch.
struct GrowthSite {
  std::string thread;              // Of one of the stores.
  std::vector<StackFrame> frames;  // Of that store, innermost first.
  size_t program_frame = 0;        // The innermost frame from outside the JDK, else the innermost Java frame.
  uint64_t stores = 0;
  uint64_t epochs = 0;  // In how many of the epochs searched it was seen.
  bool adds = true;     // Otherwise it was only seen to change the structure or its contents.
};

// A thread that keeps a suspect, or one of its class loaders, alive.
struct LeakHolder {
  enum class Way : uint8_t { kContextClassLoader, kThreadLocal, kStack, kField };
  std::string thread;
  Way way = Way::kField;
  std::optional<StackFrame> frame;  // For kStack, if it is known.
};

// Code that made some of a suspect's objects.
struct AllocationSite {
  std::vector<StackFrame> frames;  // Innermost first, up to a few callers of the program's line.
  uint64_t bytes = 0;              // An estimate from the samples.
  uint64_t samples = 0;
};

// A value that most of a suspect's objects of one class share.
struct CommonTrait {
  std::string class_name;
  std::string field;  // As in "state" or "customer.region".
  ValueView value;
  double share = 0;
  std::optional<double> others_share;  // Among the class's other instances. Nothing if there are none.
};

// Keys whose hash is no longer the one that they were put under.
struct ChangedKeys {
  std::string class_name;
  std::vector<std::string> fields;  // One or more of these has changed. Empty if they are not known.
  double share = 0;                 // Of the keys.
  bool is_certain = false;          // One object is in the map twice. Otherwise it rests on a guess at hashCode().
};

// A structure whose retained size keeps growing.
struct LeakSuspect {
  std::string path;  // A PATH in the last sample's state. It starts at an address if no static field leads there.
  std::string class_name;
  Address address;                        // In that state.
  std::vector<std::string> also_held_by;  // Paths of other structures that hold the same growing objects.
  uint64_t instances = 1;                 // More if many alike grow together, as one for each thread. Sizes are sums.

  std::vector<uint64_t> retained_bytes;  // One for each of Leaks::samples; 0 where it did not exist.
  bool shared = false;                   // Those sizes include objects that something else holds too.
  uint64_t growth_bytes = 0;             // From the sample before it began to the last.
  double bytes_per_second = 0;           // Over that time.

  // It began to grow in one of these epochs, which are equal if that is known exactly.
  uint64_t began_earliest = 0;
  uint64_t began_latest = 0;
  bool began_before = false;  // It was growing from the first sample on, and may have been before.

  std::vector<ClassGrowth> classes;   // What piles up, most bytes first.
  std::vector<ClassGrowth> elements;  // Those that it holds itself, with the bytes of all that they own.
  uint64_t class_loaders = 0;         // How many of those objects are class loaders.
  std::vector<LeakHolder> holders;
  std::vector<AllocationSite> allocated_at;
  std::vector<CommonTrait> in_common;
  std::optional<ChangedKeys> changed_keys;
  std::vector<GrowthSite> growth_sites;  // The program's before the JDK's, and the most often seen first.

  // False if the code that was found was only seen to change it.
  bool seen_adding() const { return growth_sites.empty() || growth_sites.front().adds; }
};

}  // namespace heapreel::analysis
