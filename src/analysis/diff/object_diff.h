#pragma once

#include "analysis/diff/field_change.h"
#include "analysis/identity/identity.h"

namespace heapreel::analysis {

struct ObjectDiffOptions {
  bool statics = false;  // Only what static fields reach.
  std::string
      class_name;  // If not empty: only this class, and the JDK objects that it holds. The package may be left out.
  size_t limit = SIZE_MAX;  // Of the fields listed, for the program and for the JDK each.
  Identity::Relation relation = Identity::Relation::kSameProcess;
  bool heaps_are_whole = true;  // Else an object's absence means nothing, and no census is taken.
};

// Classes of one name are counted together.
struct ClassTurnover {
  std::string name;
  bool in_program = false;
  uint64_t count_before = 0;
  uint64_t count_after = 0;
  uint64_t bytes_before = 0;
  uint64_t bytes_after = 0;
  uint64_t born = 0;  // With no counterpart in the earlier state.
  uint64_t gone = 0;
  uint64_t born_by_guess = 0;  // Matching found no counterpart, though there may be one.

  int64_t growth() const { return static_cast<int64_t>(bytes_after - bytes_before); }
};

struct ObjectDiff {
  struct Changes {
    std::vector<FieldChange> listed;
    uint64_t total = 0;
  };

  // What may be in both states, but found no partner. A change in it shows only as one gone and one born.
  struct Unpaired {
    uint64_t objects = 0;  // For each class, the lesser of its born and its gone.
    uint64_t in_program = 0;
    std::vector<std::string> classes;  // Loaded in both states. Their static fields were not compared.
  };

  bool same_process = true;
  // Over all classes, whatever the filter.
  uint64_t objects_before = 0;
  uint64_t objects_after = 0;
  std::array<uint64_t, 3> pairs{};  // By Evidence.
  Unpaired unpaired;

  std::vector<ClassTurnover> classes;  // With objects born or gone. The program's first, then by change in bytes.
  Changes program;                     // In the program's objects and classes, and in the JDK objects that they hold.
  Changes jdk;

  uint64_t matched() const { return pairs[0] + pairs[1] + pairs[2]; }
  uint64_t unmatched_before() const { return objects_before - matched(); }
  uint64_t unmatched_after() const { return objects_after - matched(); }
  // The first of the program's classes, and then the first of the JDK's.
  std::vector<ClassTurnover> first_classes(size_t of_program, size_t of_jdk) const;
  bool empty() const { return classes.empty() && program.total == 0 && jdk.total == 0; }
};

// Compares the reachable objects. Throws Error if the filter names no class of either state.
ObjectDiff diff_objects(const State& before, const State& after, const ObjectDiffOptions& options);

}  // namespace heapreel::analysis
