#pragma once

#include "analysis/state/progress.h"
#include "analysis/state/timeline.h"
#include "analysis/writes/logged_write.h"
#include "base/function_ref.h"

namespace heapreel::analysis {

// Which first touches and traced stores are wanted. Each filter that is set must hold.
struct WriteQuery {
  uint64_t first_epoch = 0;
  uint64_t last_epoch = 0;
  std::optional<std::string> thread;      // A name or a kernel id.
  std::optional<AddressRange> addresses;  // That the write overlaps.
  std::optional<std::string> class_name;  // Of the target. The package may be left out.
  bool collector = false;                 // The collector's writes instead of the program's.
  bool only_traced = false;
};

// Oldest first, each with its target. Throws Error if the query names no class.
void for_each_write(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query,
                    FunctionRef<void(const LoggedWrite&)> visit);

// The writes that one place in the code made.
struct WriteSite {
  std::string name;
  uint64_t count = 0;
  LoggedWrite first;  // It has a target only if the query names a class.
};

// Gets a write's site, which is null if it has no stack.
using SiteNamer = FunctionRef<std::string(const StackFrame* frame)>;

// A write's site is its innermost Java frame that is not a native method, or else its innermost frame. Sites of one
// name count as one. The busiest come first, and equals go by name.
std::vector<WriteSite> busiest_sites(const std::shared_ptr<Timeline>& timeline, const WriteQuery& query, size_t limit,
                                     SiteNamer name_of_site, const Progress& progress);

}  // namespace heapreel::analysis
