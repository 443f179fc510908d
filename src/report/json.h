#pragma once

#include <nlohmann/json.hpp>

#include "analysis/stack_frame.h"

namespace heapreel::report {

using Json = nlohmann::ordered_json;

// The whole of a command's output. All that is not ASCII is escaped, and broken UTF-8 is replaced.
void print_json(const Json& document);

// A document that is an array too long to hold in memory.
class JsonArrayPrinter {
 public:
  void add(const Json& item);
  void finish() const;

 private:
  bool empty_ = true;
};

Json to_json(const std::vector<analysis::StackFrame>& frames);

}  // namespace heapreel::report
