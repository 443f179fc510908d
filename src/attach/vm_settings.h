#pragma once

#include <string>

#include "attach/listener.h"

namespace heapreel::attach {

struct VmSettings {
  std::string jdk;
  std::string collector;
  uint64_t max_heap_bytes = 0;
};

// Asks the JVM, so that the library is not loaded into one that it would refuse. Throws Refusal.
VmSettings check_settings(const Listener& listener, const std::string& process_name);

// From the output of VM.flags -all. Empty for a flag that the JVM does not have.
std::string flag_value(const std::string& listing, const std::string& name);

}  // namespace heapreel::attach
