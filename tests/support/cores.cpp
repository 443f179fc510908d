#include "support/cores.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "support/catch.h"

namespace heapreel::test {

namespace fs = std::filesystem;

const Words kSmallJvm = {"-Xmx32m", "-Xss512k", "-XX:ReservedCodeCacheSize=8m", "-XX:CompressedClassSpaceSize=16m",
                         "-XX:MaxMetaspaceSize=32m"};

Words dumpable(const Words& command) {
  return Words{"sh", "-c", "ulimit -c \"$(ulimit -H -c)\"; MALLOC_ARENA_MAX=1 exec \"$@\"", "sh"} + command;
}

void order(Process& process, const std::string& line) {
  process.write_line(line);
  REQUIRE(process.read_line() == "done");
}

std::string gcore(const Process& process, const std::string& path) {
  const std::string pid = std::to_string(process.pid());
  run_expecting(0, {"env", "DEBUGINFOD_URLS=", "gcore", "-o", path, pid});
  fs::rename(path + "." + pid, path);
  return path;
}

bool has_kernel_cores() {
  std::string pattern;
  std::getline(std::ifstream("/proc/sys/kernel/core_pattern"), pattern);
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  if (pattern.starts_with("core") && !contains(pattern, "/") && limit.rlim_max == RLIM_INFINITY) return true;
  WARN("skipped: kernel cores, as core_pattern is '" << pattern << "' or their size is limited");
  return false;
}

std::string kernel_core(Process& process, const fs::path& directory) {
  kill(process.pid(), SIGABRT);
  // Closing its input first could let it exit in good order.
  siginfo_t ending{};
  waitid(P_PID, process.pid(), &ending, WEXITED | WNOWAIT);
  REQUIRE(process.finish().status == 128 + SIGABRT);
  for (const auto& entry : fs::directory_iterator(directory)) {
    if (entry.path().filename().string().starts_with("core")) return entry.path();
  }
  throw std::runtime_error("the kernel wrote no core in " + directory.string());
}

std::vector<Elf64_Phdr> program_headers(const std::string& core) {
  std::ifstream file(core, std::ios::binary);
  Elf64_Ehdr header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  REQUIRE(header.e_phoff == sizeof header);
  std::vector<Elf64_Phdr> headers(header.e_phnum);
  file.read(reinterpret_cast<char*>(headers.data()), std::ssize(headers) * static_cast<int>(sizeof(Elf64_Phdr)));
  return headers;
}

void replace_program_header(const std::string& core, size_t index, const Elf64_Phdr& header) {
  std::fstream file(core, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(sizeof(Elf64_Ehdr) + index * sizeof header));
  REQUIRE(file.write(reinterpret_cast<const char*>(&header), sizeof header).flush().good());
}

Words changes_in(const Json& diff, const std::string& outer_class) {
  Words changes;
  for (const Json& change : diff["changes"]) {
    if (!change["class"].get<std::string>().starts_with(outer_class)) continue;
    changes.push_back(change["path"].get<std::string>() + ": " + change["before"].dump() + " -> " +
                      change["after"].dump());
  }
  std::sort(changes.begin(), changes.end());
  return changes;
}

}  // namespace heapreel::test
