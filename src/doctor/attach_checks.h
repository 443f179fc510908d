#pragma once

#include <filesystem>

#include "doctor/doctor.h"

namespace heapreel::doctor {

// Whether `heapreel attach` would work, up to the first problem. It starts the JVM's listener, as jcmd would, but loads
// nothing. `output` is as for `attach`.
Diagnosis diagnose_attach(int pid, const std::filesystem::path& library, const std::optional<std::string>& output);

}  // namespace heapreel::doctor
