#pragma once

// Native code that works on a critical array, for Scenarios.java.

#include <dlfcn.h>

#include <functional>
#include <map>
#include <string>

namespace scenarios {

// Returns once another thread has cut a state, which protects the whole array.
void cut();

// The libc function that a scenario is named after.
struct Function {
  void* address;
  long number = -1;  // If the function is syscall(), the call to ask it for.

  // Cuts, then calls it. Arguments beyond those that it takes do no harm.
  template <class... Arguments>
  int operator()(Arguments... arguments) const {
    cut();
    if (number >= 0) return reinterpret_cast<int (*)(long, Arguments...)>(address)(number, arguments...);
    return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }
};

// Returns a negative number if it failed.
using Body = std::function<int(Function function, char* array)>;
enum class Bytes { kRepeat, kVary };

// One scenario for each of the space-separated `names`.
void add(const std::string& group, const std::string& names, const Body& body, Bytes bytes = Bytes::kRepeat);

// Repeats each named scenario as "syscall/NAME", with that system call in its function's place.
void add_through_syscall(const std::map<std::string, long>& numbers);

void add_kernel_writes();
void add_signal_games();
void add_tight_spots();

}  // namespace scenarios
