#pragma once

#include <cstdint>
#include <string>

// A class whose every bytecode and line is known, so that a walk of its frames can be checked:
//
//   final class HeapreelProbe {
//     Object link;
//     void outer() { link = this; inner(); }
//     static void inner() { look(); }
//     static native void look();
//   }
namespace heapreel::preload::probe {

inline constexpr const char* kClassName = "HeapreelProbe";

// In outer().
inline constexpr int32_t kStoreBci = 2;
inline constexpr int32_t kCallBci = 5;
inline constexpr uint64_t kOuterSize = 9;

// The VM packs a short step from line to line in one way, and a long step in another. These take both.
inline constexpr uint16_t kStoreLine = 1000;
inline constexpr uint16_t kCallLine = 1003;
inline constexpr uint16_t kInnerLine = 20'000;

std::string class_file();

}  // namespace heapreel::preload::probe
