#include "preload/epochs/output_directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <future>
#include <optional>
#include <thread>

#include "base/hash.h"
#include "base/small_file.h"
#include "format/ending.h"
#include "format/read/recording.h"
#include "format/write/recording_directory.h"
#include "preload/pages/complain.h"

namespace heapreel::preload {
namespace {

using format::DirectoryState;
using format::HeldDirectory;

constexpr size_t kMaxCommandSize = 64 << 10;
constexpr size_t kMaxEnvironmentSize = 4 << 20;
constexpr int kMaxNamesTried = 1000;
// Long enough to remove a large recording.
constexpr std::chrono::seconds kPatienceAtStart(30);

// Numbered as in proc(5). The second field, the command's name, may itself hold spaces.
std::string status_field(const std::string& pid, int number) {
  const std::string status = read_small_file("/proc/" + pid + "/stat", kPageSize);
  size_t space = status.rfind(") ");
  for (int field = 2; field < number && space != std::string::npos; ++field) space = status.find(' ', space + 1);
  return space == std::string::npos ? "" : status.substr(space + 1, status.find(' ', space + 1) - space - 1);
}

// A command is the outermost ancestor that was started with this library preloaded.
uint64_t identify_command() {
  constexpr int kParent = 4;
  constexpr int kStartTime = 22;
  std::string pid = std::to_string(getpid());
  for (std::string parent = status_field(pid, kParent); !parent.empty(); parent = status_field(pid, kParent)) {
    const std::string environment = '\0' + read_small_file("/proc/" + parent + "/environ", kMaxEnvironmentSize);
    const size_t preload = environment.find(std::string(1, '\0') + "LD_PRELOAD=");
    if (preload == std::string::npos || std::strstr(&environment[preload + 1], "libheapreel") == nullptr) break;
    pid = parent;
  }
  return heapreel::hash(pid + " " + status_field(pid, kStartTime) +
                        read_small_file("/proc/sys/kernel/random/boot_id", 64));
}

bool is_from_command(const std::string& path, uint64_t command_id) {
  try {
    return format::Recording(path).run().command_id == command_id;
  } catch (const Error&) {
    return false;
  }
}

[[noreturn]] void fail(const std::string& path) {
  throw Error("cannot create " + path + ": " + std::strerror(errno));
}

// Nothing if the name is taken. The lock settles a race between two JVMs.
std::optional<HeldDirectory> claim(const std::string& path, bool force, uint64_t command_id) {
  const DirectoryState state = format::inspect_directory(path);
  const bool replace = state == DirectoryState::kRecording && force;
  if (state != DirectoryState::kAvailable && !replace) return std::nullopt;
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) fail(path);
  HeldDirectory directory(path);
  if (!directory.lock()) return std::nullopt;
  if ((replace || format::holds_no_state(path)) && !is_from_command(path, command_id)) format::remove_recording(path);
  if (faccessat(directory.number(), format::kHeaderFile, F_OK, 0) == 0) return std::nullopt;
  fchmod(directory.number(), 0700);
  return directory;
}

// "run.reel" becomes "run.PID.reel". In containers pids repeat, so a count may follow.
std::string name_beside(const std::string& path, int attempt) {
  const size_t stem = path.size() - (path.ends_with(".reel") ? 5 : 0);
  return path.substr(0, stem) + "." + std::to_string(getpid()) + (attempt > 1 ? "-" + std::to_string(attempt) : "") +
         path.substr(stem);
}

HeldDirectory create_files(const protocol::RecorderOptions& options, format::Run run,
                           const format::ObjectLayout& layout) {
  const std::string command = read_small_file("/proc/self/cmdline", kMaxCommandSize);
  run.command = command;
  std::string watches;
  for (const std::string& path : options.watches) watches += path + '\0';
  run.watches = watches;
  run.command_id = run.attached ? run.start_unix_ns : identify_command();
  run.pid = getpid();
  const auto seconds = static_cast<time_t>(run.start_unix_ns / 1'000'000'000);
  if (tm local{}; localtime_r(&seconds, &local) != nullptr) run.utc_offset_s = local.tm_gmtoff;

  const std::string wanted = options.output_for(getpid());
  std::string path = wanted;
  std::optional<HeldDirectory> directory = claim(path, options.force, run.command_id);
  for (int attempt = 1; !directory; ++attempt) {
    if (attempt > kMaxNamesTried) throw Error(wanted + " exists, and so do the names beside it");
    path = name_beside(wanted, attempt);
    directory = claim(path, false, run.command_id);
  }
  if (path != wanted && format::inspect_directory(wanted) != DirectoryState::kLiveRecording &&
      !is_from_command(wanted, run.command_id)) {
    complain({wanted, " already exists; recording to ", path});
  }

  const std::string header = format::encode_header_file(run, layout);
  const std::string ending = format::encode_ending({format::Ending::Kind::kNeverStarted});
  for (const auto& [name, content] : {std::pair<const char*, format::Bytes>(format::kHeaderFile, header),
                                      {format::kFirstDataFile, ""},
                                      {format::kIndexFile, ""},
                                      {format::kEndingFile, ending}}) {
    const Descriptor file(openat(directory->number(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file || !format::write_fully(file.get(), content) || format::flush_to_server(file.get()) != 0)
      fail(path + "/" + name);
  }
  return std::move(*directory);
}

}  // namespace

HeldDirectory create_recording(const protocol::RecorderOptions& options, format::Run run,
                               const format::ObjectLayout& layout) {
  auto directory = std::make_unique<std::optional<HeldDirectory>>();
  std::promise<void> done;
  std::future<void> is_done = done.get_future();
  // The thread may outlive this call, so it owns all that it reads.
  std::thread([options, run, layout, jdk = std::string(run.jdk), &result = *directory,
               done = std::move(done)]() mutable {
    try {
      run.jdk = jdk;
      result = create_files(options, run, layout);
      done.set_value();
    } catch (const std::exception&) {
      done.set_exception(std::current_exception());
    }
  }).detach();
  if (is_done.wait_for(kPatienceAtStart) == std::future_status::timeout) {
    std::ignore = directory.release();  // The thread may yet fill it.
    throw Error("cannot create " + options.output_for(getpid()) + ": its file system does not answer");
  }
  is_done.get();
  return std::move(**directory);
}

void add_watches_to_header(const HeldDirectory& directory, std::span<const std::string> paths) {
  const format::Recording recording(directory.path());
  format::Run run = recording.run();
  std::string watches(run.watches);
  for (const std::string& path : paths) watches += path + '\0';
  run.watches = watches;
  run.added_watches += paths.size();

  const Descriptor folder = directory.open_again();
  const Descriptor file(
      openat(folder.get(), format::kNextHeaderFile, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file || !format::write_fully(file.get(), format::encode_header_file(run, recording.object_layout())) ||
      format::flush_to_server(file.get()) != 0 ||
      renameat(folder.get(), format::kNextHeaderFile, folder.get(), format::kHeaderFile) != 0) {
    fail(directory.path() + "/" + format::kNextHeaderFile);
  }
}

}  // namespace heapreel::preload
