#pragma once

// Small, valid inputs for the fuzzers to start from.

#include <string>

namespace heapreel::fuzz {

enum class Headers { kCompressed, kWide, kCompact };

// Items for one state with every kind of object that the reader treats specially.
std::string sample_heap(Headers headers, const std::string& question);
// The same, with the JDK's containers and values.
std::string sample_values(Headers headers, const std::string& question);
// Items for four epochs of that heap, with logged stores, a young collection and a full one.
std::string sample_recording(Headers headers, const std::string& question, const std::string& time);
// A core with a thread, anonymous memory, and a library at `path` that exports the symbols by which a JVM is known.
std::string sample_core(const std::string& path);
// A class with a random method, a constructor that stores before super(), and a method as JaCoCo leaves it.
std::string sample_class(unsigned seed);

}  // namespace heapreel::fuzz
