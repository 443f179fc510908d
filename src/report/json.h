#pragma once

#include <nlohmann/json.hpp>

#include "analysis/objects/stack_frame.h"

namespace heapreel::report {

using Json = nlohmann::ordered_json;

// The whole of a command's output. All that is not ASCII is escaped, and broken UTF-8 is replaced.
void print_json(const Json& document);

// A document that is, or ends in, an array too long to hold in memory.
class JsonArrayPrinter {
 public:
  JsonArrayPrinter() = default;
  // The document is `object`, which is not empty, with the array under one more key.
  JsonArrayPrinter(const Json& object, const std::string& key);

  void add(const Json& item);
  // Ends this array, and begins the object's next.
  void go_on_to(const std::string& key);
  void finish() const;

 private:
  bool empty_ = true;
  bool in_object_ = false;
};

Json to_json(const std::vector<analysis::StackFrame>& frames);

}  // namespace heapreel::report
