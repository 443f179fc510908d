#pragma once

#include "hotspot/code/method_tables.h"
#include "hotspot/heap/heap_survey.h"
#include "hotspot/stacks/stack_walker.h"
#include "hotspot/vm/class_reader.h"

namespace heapreel::hotspot {

// All that is known of one initialised HotSpot VM, live or in a core. Throws Error if it is not supported.
struct Vm {
  Vm(const memory::Memory& memory, const SymbolLookup& lookup);
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;

  const VmStructs structs;
  const ThreadList threads{structs};
  const HeapSurvey heap{structs, threads};
  const Metadata metadata{structs};
  const MethodTables methods{structs};
  const ClassReader classes{structs, metadata};
  const CodeCache code{structs};
  const StackWalker stacks{structs, metadata, code, threads};
  const format::ObjectLayout layout;
  const ObjectModel model{layout};
};

}  // namespace heapreel::hotspot
