#pragma once

#include "format/read/recording.h"

namespace heapreel::analysis {

// From the mark before a test to the mark after it. Tests that overlap in time share one.
struct TestSpan {
  std::vector<std::string> tests;  // As CLASS.METHOD.
  uint64_t from = 0;
  uint64_t to = 0;
  bool is_whole = true;  // False if one of its two marks is missing.
};

// In order of time.
std::vector<TestSpan> test_spans(const format::Recording& recording);

}  // namespace heapreel::analysis
