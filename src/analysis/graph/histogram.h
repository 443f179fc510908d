#pragma once

#include "analysis/state/state.h"

namespace heapreel::analysis {

enum class Population : uint8_t { kReachable, kAll };

// Visits each object once, in no particular order. Returns how many bytes could not be read as objects, which is 0
// for Population::kReachable.
uint64_t for_each_object(const State& state, Population population, FunctionRef<void(const hotspot::Object&)> visit);

struct Histogram {
  struct Row {
    const hotspot::ClassInfo* type = nullptr;
    uint64_t count = 0;
    uint64_t bytes = 0;
    uint64_t retained_bytes = 0;
  };
  std::vector<Row> rows;  // Most bytes first. A name has a row for each loader that defines it.
  uint64_t unreadable_bytes = 0;
  bool has_retained = false;
};

Histogram histogram(const State& state, Population population);

// Gives each row what its instances retain, and orders the rows by that. An instance that another one retains is not
// counted again.
void add_retained_sizes(const State& state, Histogram& histogram);

struct Instances {
  hotspot::AddressBitmap addresses;
  uint64_t count = 0;
  uint64_t unreadable_bytes = 0;
};

// Throws Error unless `class_name` names one class, in any number of loaders.
Instances instances_of(const State& state, const std::string& class_name, bool with_subclasses, Population population);

}  // namespace heapreel::analysis
