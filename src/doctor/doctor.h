#pragma once

// Whether a recording that was started from this process would work.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

struct Diagnosis {
  std::vector<Finding> findings;
  std::optional<Jvm> jvm;

  bool ok() const {
    return std::ranges::none_of(findings, [](const Finding& finding) { return finding.status == Status::kProblem; });
  }
};

// `output` and `command` are as for `record`, and may be left out. The command's program is never run.
Diagnosis diagnose(const std::optional<std::string>& output, const std::vector<std::string>& command);

}  // namespace heapreel::doctor
