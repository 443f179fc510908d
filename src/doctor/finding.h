#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace heapreel::doctor {

enum class Status {
  kOk,
  kWarning,  // Recording works, but may lose something; or the check could not be made.
  kProblem,  // Recording will not work.
};

struct Finding {
  std::string name;
  Status status = Status::kOk;
  std::string detail;
  std::string remedy;             // Empty if all is well.
  std::optional<uint64_t> value;  // The limit or the bytes that `detail` speaks of.
};

// What a trial recording showed.
struct Jvm {
  std::string jdk;
  std::string collector;
  uint64_t max_heap_bytes = 0;
};

}  // namespace heapreel::doctor
