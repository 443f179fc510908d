#include "doctor/doctor.h"

#include <fmt/format.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/memory_headroom.h"
#include "doctor/disk_check.h"
#include "doctor/jvm_trial.h"
#include "doctor/kernel_checks.h"
#include "format/write/recording_directory.h"
#include "protocol/recorder_options.h"

namespace heapreel::doctor {
namespace {

namespace fs = std::filesystem;

// For when no JVM could be asked.
constexpr uint64_t kSmallHeap = 128 << 20;

// At worst every page of the heap is copied while a snapshot holds it.
Finding check_memory(uint64_t heap) {
  const auto headroom = MemoryHeadroom().read();
  if (!headroom) return {"memory", Status::kWarning, "cannot read /proc/meminfo or a cgroup", "Mount /proc."};
  Finding finding{
      .name = "memory",
      .detail = fmt::format("{} MiB free of {} MiB, {}", headroom->bytes >> 20, headroom->limit >> 20,
                            headroom->cgroup.empty() ? "the machine's" : "the limit of " + headroom->cgroup),
      .value = headroom->bytes};
  if (headroom->bytes < 2 * heap) {
    finding.status = Status::kWarning;
    finding.remedy = fmt::format(
        "A full heap and its snapshot can take {} MiB, and cuts are put off while memory is short. Allow more memory, "
        "or lower -Xmx.",
        2 * heap >> 20);
  }
  return finding;
}

// The folder that must be writable: the recording's own, if it is already there.
std::string folder_for(const fs::path& output) {
  std::error_code ignored;
  return fs::is_directory(output, ignored) ? output
                                           : (output.has_filename() ? output : output.parent_path()).parent_path();
}

Finding check_output(const std::string& output, const protocol::RecorderOptions& options, uint64_t heap) {
  const auto problem = [](const std::string& detail, const std::string& remedy) {
    return Finding{"output", Status::kProblem, detail, remedy};
  };
  const format::DirectoryState state = format::inspect_directory(output);
  if (state == format::DirectoryState::kForeign) {
    return problem(output + " exists and is not a recording", "Name a new or empty folder, as in -o FOLDER/run.reel");
  }
  if (state == format::DirectoryState::kLiveRecording) {
    return problem(output + " is being recorded by a running JVM", "Choose another name, or put %p in it.");
  }
  if (state == format::DirectoryState::kRecording && !options.force) {
    return problem(output + " already holds a recording", "Choose another name, or record with --force.");
  }
  const std::string folder = folder_for(output);
  struct statfs disk {};
  if (access((folder + "/.").c_str(), W_OK | X_OK) != 0 || statfs(folder.c_str(), &disk) != 0) {
    return problem(
        fmt::format("cannot write in {}: {}", folder, std::strerror(errno)),
        fmt::format("Create it, or mount a volume there, writable by uid {}; or choose another -o.", getuid()));
  }
  return check_disk(folder, disk, options.max_size, heap);
}

}  // namespace

Diagnosis diagnose(const std::optional<std::string>& output, const std::vector<std::string>& command) {
  // If this was inherited as ignored, the trials' exit statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  Diagnosis diagnosis{check_kernel()};
  protocol::RecorderOptions options;
  try {
    if (const char* const text = getenv(protocol::kOptionsVariable)) options = protocol::RecorderOptions::parse(text);
  } catch (const Error& error) {
    diagnosis.findings.push_back({"options", Status::kProblem, error.what(), "Correct HEAPREEL_OPTIONS."});
  }
  if (output) options.output = *output;
  std::error_code ignored;
  const fs::path path = fs::current_path(ignored) / options.output_for(getpid());

  diagnosis.findings.push_back(try_jvm(command, folder_for(path), diagnosis.jvm));
  const uint64_t heap = diagnosis.jvm ? diagnosis.jvm->max_heap_bytes : kSmallHeap;
  diagnosis.findings.push_back(check_memory(heap));
  diagnosis.findings.push_back(check_output(path, options, heap));
  return diagnosis;
}

}  // namespace heapreel::doctor
