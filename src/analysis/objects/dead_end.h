#pragma once

#include "base/error.h"

namespace heapreel::analysis {

// A well-formed path that leads nowhere in this state. It may in another.
class DeadEnd : public Error {
 public:
  using Error::Error;
};

}  // namespace heapreel::analysis
