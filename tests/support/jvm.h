#pragma once

#include <ostream>

#include "support/process.h"

namespace heapreel::test {

// A JDK and a collector.
struct Jvm {
  int major = 0;
  std::filesystem::path home;
  std::string collector;  // G1, Parallel or Serial.

  std::string tool(const std::string& name) const { return home / "bin" / name; }

  // `arguments` are JVM flags, then a class of tests/programs and its own arguments. System.loadLibrary finds
  // "test_natives".
  Words java(const Words& arguments) const;

  // java() under `heapreel record -o recording`.
  Words record(const std::string& recording, const Words& options, const Words& arguments) const;

  // Flags with which System.gc() keeps objects in order, so that the fences of OwnPage.java hold through it.
  Words own_page_flags() const;
};

std::ostream& operator<<(std::ostream& out, const Jvm& jvm);

inline const std::string kLibrary = HEAPREEL_BUILD_DIR "/lib/heapreel/libheapreel.so";

// The usual pairs on this machine, for GENERATE(from_range(all_jvms())): JDK 8, 11, 17, 21 and 25 with each collector,
// and 24 with one. scripts/test names the JDKs that are missing. HEAPREEL_TEST_JVMS chooses others, as in
// "8/G1,27,Serial", where a collector alone means its usual pairs, or default_jvm() with "default".
std::vector<Jvm> all_jvms();
// One pair for each JDK, with the collectors taking turns.
std::vector<Jvm> each_jdk();
// The JDK that built the tests, with G1.
Jvm default_jvm();

// The number of the line in `file`, one of tests/programs, that ends with the comment "// `label`".
int line_labelled(const std::string& file, const std::string& label);

}  // namespace heapreel::test
