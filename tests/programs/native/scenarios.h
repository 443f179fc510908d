#pragma once

// Native code that works on a critical array, for Scenarios.java.

#include <dlfcn.h>

#include <functional>
#include <string>

namespace scenarios {

// Returns once another thread has cut a state, which protects the whole array.
void cut();

// The libc function that a scenario is named after.
struct Function {
  void* address;

  // Cuts, then calls it. Arguments beyond those that it takes do no harm.
  template <class... Arguments>
  int operator()(Arguments... arguments) const {
    cut();
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }
};

// Returns a negative number if it failed.
using Body = std::function<int(Function function, char* array)>;
enum class Bytes { kRepeat, kVary };

// One scenario for each of the space-separated `names`.
void add(const std::string& group, const std::string& names, const Body& body, Bytes bytes = Bytes::kRepeat);

void add_kernel_writes();
void add_signal_games();

}  // namespace scenarios
