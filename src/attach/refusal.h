#pragma once

#include <string>

#include "base/error.h"

namespace heapreel::attach {

// Why a process cannot be attached to. Its message is the cause, and then the remedy.
class Refusal : public Error {
 public:
  Refusal(const std::string& cause, const std::string& remedy)
      : Error(cause + ": " + remedy), cause_size_(cause.size()) {}

  std::string cause() const { return {what(), cause_size_}; }
  std::string remedy() const { return what() + cause_size_ + 2; }

 private:
  size_t cause_size_;
};

inline constexpr const char* kRestartRemedy = "start it under 'heapreel record --paused' instead";

}  // namespace heapreel::attach
