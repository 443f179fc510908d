#pragma once

#include <cstdint>

namespace heapreel::preload {

// What has happened when a hook is reached.
enum class HookEvent : uint8_t {
  kUncaught,
  kExceptionMade,
  kEntry,
  kClassInitialised,
  kJUnit4Started,
  kJUnit4Finished,
  kJUnit5Started,
  kJUnit5Finished,
  kTestNgStarted,
  kTestNgFinished,
};

// The number that a hook passes on.
struct HookSite {
  HookEvent event{};
  uint32_t rule = 0;

  static HookSite of(uint32_t number) { return {static_cast<HookEvent>(number & 0xff), number >> 8}; }
  uint32_t number() const { return rule << 8 | static_cast<uint32_t>(event); }
};

}  // namespace heapreel::preload
