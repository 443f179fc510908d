#pragma once

#include <stdexcept>

namespace heapreel {

// Bad usage or input. The message is shown to the user: it names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A recording whose bytes are not what its writer wrote.
class DamageError : public Error {
 public:
  using Error::Error;
};

}  // namespace heapreel
