#pragma once

#include <string>

#include "support/catch.h"

namespace heapreel::test {

// Says under the test's name that this machine cannot run it, or the rest of it.
inline void skip(const std::string& why) {
  WARN("skipped: " << why);
}

}  // namespace heapreel::test
