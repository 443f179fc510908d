#pragma once

// Whether a recording that was started from this process would work.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "doctor/finding.h"

namespace heapreel::doctor {

struct Diagnosis {
  std::vector<Finding> findings;
  std::optional<Jvm> jvm;
  bool is_of_running_jvm = false;

  bool ok() const {
    return std::ranges::none_of(findings, [](const Finding& finding) { return finding.status == Status::kProblem; });
  }
};

// `output` and `command` are as for `record`, and may be left out. The command's program is never run.
Diagnosis diagnose(const std::optional<std::string>& output, const std::vector<std::string>& command);

}  // namespace heapreel::doctor
