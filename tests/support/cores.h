#pragma once

#include <elf.h>

#include "support/jvm.h"

namespace heapreel::test {

// JVM flags that keep a core small: gcore writes out memory that is only reserved.
extern const Words kSmallJvm;

// Runs `command` with one malloc arena, for the same reason, and lets the kernel dump it.
Words dumpable(const Words& command);

// Sends a line, and expects "done".
void order(Process& process, const std::string& line);

// Takes a core with gdb's gcore, and returns `path`.
std::string gcore(const Process& process, const std::string& path);

// Whether the kernel writes cores as plain files into the working directory. If not, this says so as a skipped test.
bool has_kernel_cores();
// Ends a dumpable() process that runs in `directory`, and returns its core.
std::string kernel_core(Process& process, const std::filesystem::path& directory);

// A core's program headers, and a way to change one in place.
std::vector<Elf64_Phdr> program_headers(const std::string& core);
void replace_program_header(const std::string& core, size_t index, const Elf64_Phdr& header);

// The changes of `heapreel diff --json` in one class or its nested ones, as "path: before -> after".
Words changes_in(const Json& diff, const std::string& outer_class);

}  // namespace heapreel::test
