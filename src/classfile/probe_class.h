#pragma once

// The class of java/probe/java/lang/HeapreelProbe.java.

#include <cstdint>
#include <string>
#include <string_view>

namespace heapreel::classfile {

inline constexpr std::string_view kProbeClass = "java/lang/HeapreelProbe";

// The probe's own class file, fitted to a JDK.
std::string probe_class_for(uint32_t jdk_major);

}  // namespace heapreel::classfile
