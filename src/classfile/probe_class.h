#pragma once

// The classes of java/probe, which rewritten code calls.

#include <cstdint>
#include <string>
#include <string_view>

namespace heapreel::classfile {

inline constexpr std::string_view kProbeClass = "java/lang/HeapreelProbe";
inline constexpr std::string_view kHookClass = "java/lang/HeapreelHook";
inline constexpr const char* kHookMethod = "reach";
inline constexpr const char* kHookDescriptor = "(Ljava/lang/Object;I)V";

// Their class files, fitted to a JDK.
std::string probe_class_for(uint32_t jdk_major);
std::string hook_class_for(uint32_t jdk_major);

}  // namespace heapreel::classfile
