#pragma once

#include "base/mapping.h"
#include "hotspot/vm/class_reader.h"

namespace heapreel::snapshot {

// Remembers, from one child to the next, which classes the recording already describes.
class ClassDeltas {
 public:
  ClassDeltas();

  // In the child: writes the records of Stream::kClasses. `afresh` restates every class, as must follow a lost child.
  void write(const hotspot::ClassReader& classes, bool afresh, format::RecordSink& sink) const;
  // After that: the classes that are loaded, in order, and whether there was room for all.
  size_t count() const { return current().count; }
  Address klass_at(size_t index) const { return current().classes[index].klass; }
  bool lists_all() const { return current().count < current().classes.size(); }

 private:
  struct Known {
    Address klass;
    uint64_t fingerprint;
    Address mirror;
    Address constants;
    bool is_initialised;
  };

  // A list sorted by klass, so that one merge finds what came and went.
  struct Table {
    uint64_t count;
    std::array<Known, 1 << 20> classes;
  };

  const Table& current() const { return current_.as<Table>()[0]; }

  Mapping table_;
  Mapping current_;
  Mapping scratch_;
};

}  // namespace heapreel::snapshot
