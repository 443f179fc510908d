#pragma once

#include "analysis/diff/object_diff.h"
#include "analysis/diff/page_diff.h"
#include "analysis/state/open_state.h"

namespace heapreel::analysis {

struct DiffOptions {
  OpenOptions open;
  bool pages_only = false;
  bool statics = false;  // These three are as in ObjectDiffOptions.
  std::string class_name;
  size_t limit = SIZE_MAX;

  bool filters() const { return statics || !class_name.empty(); }
};

struct StateDiff {
  PageDiff pages;
  std::optional<ObjectDiff> objects;  // If both sides are Java heaps that can be read.
  bool census_taken = false;          // If not, ObjectDiff::classes says nothing.
  bool differs = false;               // In what the options keep to.
};

// Compares two STATE operands: cores of any process, epochs, or one of each. Throws Error.
StateDiff diff_states(const std::string& before, const std::string& after, const DiffOptions& options);

}  // namespace heapreel::analysis
