#include "doctor/jvm_trial.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "base/small_file.h"
#include "base/trouble.h"
#include "format/read/recording.h"
#include "protocol/recorder_options.h"

namespace heapreel::doctor {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr int kPatienceSeconds = 60;
constexpr size_t kMaxTextSize = 1 << 20;
// An argument file may name an options file, and no more.
constexpr int kMaxFileDepth = 2;
// Of `record`, when it gives up before it becomes the command.
constexpr int kRefusalStatus = 2;

std::string variable(const char* name) {
  const char* const value = getenv(name);
  return value == nullptr ? "" : value;
}

// No flag that matters here holds a space, so quotes can simply be dropped.
Words split(std::string text) {
  std::erase_if(text, [](char character) { return character == '"' || character == '\''; });
  Words words;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream stream(line);
    for (std::string word; stream >> word && !word.starts_with('#');) words.push_back(word);
  }
  return words;
}

bool starts_with_any(const std::string& word, std::initializer_list<const char*> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return word.starts_with(prefix); });
}

// Other flags could start an agent, open a port, overwrite a log or touch the whole heap beside a running service.
bool chooses_heap(const std::string& flag) {
  return starts_with_any(flag, {"-Xmx", "-XX:+Use", "-XX:-Use", "-XX:+Unlock", "-XX:MaxHeapSize=", "-XX:MaxRAM",
                                "-XX:MinRAM", "-XX:AllocateHeapAt=", "-XX:ActiveProcessorCount=", "-XX:+AggressiveHeap",
                                "-XX:+AlwaysActAsServer", "-XX:+NeverActAsServer"});
}

bool takes_next_word(const std::string& flag) {
  return flag == "-cp" || flag == "-classpath" || flag == "-p" ||
         (flag.find('=') == std::string::npos &&
          starts_with_any(flag, {"--add-", "--class-path", "--module-path", "--upgrade-module-path", "--limit-modules",
                                 "--patch-module", "--enable-native-access", "--source"}));
}

// Returns false once it meets the program, whose own arguments follow.
bool collect_flags(const Words& words, Words& flags, int depth = 0) {
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (starts_with_any(word, {"@", "-XX:VMOptionsFile="})) {
      const std::string file = word.substr(word.starts_with('@') ? 1 : word.find('=') + 1);
      // Reading a pipe would block, or take its contents from the real launch.
      std::error_code ignored;
      if (depth == kMaxFileDepth || !fs::is_regular_file(file, ignored)) throw Error("cannot read flags from " + file);
      if (!collect_flags(split(read_small_file(file, kMaxTextSize)), flags, depth + 1)) return false;
    } else if (takes_next_word(word)) {
      ++index;
    } else if (!word.starts_with('-') || word.starts_with("--module=")) {
      return false;
    } else if (chooses_heap(word)) {
      flags.push_back(word);
    }
  }
  return true;
}

// In the order in which the JVM applies them.
Words heap_flags(const Words& arguments) {
  Words flags;
  for (const Words& words : {split(variable("JAVA_TOOL_OPTIONS")), split(variable("JDK_JAVA_OPTIONS")), arguments,
                             split(variable("_JAVA_OPTIONS"))}) {
    collect_flags(words, flags);
  }
  return flags;
}

// As heapreel-java chooses.
std::string default_java() {
  if (std::string named = variable("HEAPREEL_JAVA"); !named.empty()) return named;
  const std::string home = variable("JAVA_HOME");
  return !home.empty() && access((home + "/bin/java").c_str(), X_OK) == 0 ? home + "/bin/java" : "java";
}

class TrialFolder {
 public:
  explicit TrialFolder(const std::string& spare) {
    for (const std::string& parent : {variable("TMPDIR"), std::string("/tmp"), spare}) {
      std::string pattern = parent + "/heapreel-doctor-XXXXXX";
      if (parent.empty() || mkdtemp(pattern.data()) == nullptr) continue;
      path_ = pattern;
      return;
    }
    throw Error("neither /tmp nor " + spare + " can hold a trial recording");
  }
  TrialFolder(const TrialFolder&) = delete;
  ~TrialFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

// Runs this executable in `folder`, where it leaves its output in "log" and any trouble in "trouble". Returns the
// status of waitpid.
int run_heapreel(Words words, const std::string& folder) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const pid_t child = fork();
  if (child < 0) throw Error(fmt::format("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) {
    for (const char* name : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", protocol::kOptionsVariable}) {
      unsetenv(name);
    }
    setenv(kTroubleFileVariable, "trouble", 1);
    const int log = chdir(folder.c_str()) == 0 ? creat("log", 0600) : -1;
    if (dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0) execv("/proc/self/exe", arguments.data());
    _exit(127);
  }
  int status = 0;
  for (int ticks = 0; waitpid(child, &status, WNOHANG) == 0; ++ticks) {
    if (ticks == kPatienceSeconds * 100) kill(child, SIGKILL);
    usleep(10'000);
  }
  return status;
}

Finding problem_with(const std::string& java, Trouble trouble, const std::string& cause) {
  std::string remedy(advice_for(trouble));
  if (remedy.empty()) remedy = "remove that cause";
  remedy[0] = static_cast<char>(std::toupper(remedy[0]));
  return {"jvm", Status::kProblem, java + ": " + cause, remedy};
}

// The errno value with which the system refuses to run the program, or 0.
int error_in_starting(std::string program) {
  std::string flag = "-version";
  const std::array<char*, 3> arguments = {program.data(), flag.data(), nullptr};
  const std::array<char*, 1> no_variables = {nullptr};
  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&silence, output, "/dev/null", O_WRONLY, 0);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &silence, nullptr, arguments.data(), no_variables.data());
  posix_spawn_file_actions_destroy(&silence);
  if (error == 0 && kill(child, SIGKILL) == 0) waitpid(child, nullptr, 0);
  return error;
}

// Why `record` started no JVM, if that is what its exit status means.
std::optional<Finding> refusal_to_start(const std::string& java, const std::string& program, const std::string& log) {
  constexpr std::string_view kOwnLine = "heapreel: ";
  if (!log.starts_with(kOwnLine)) return std::nullopt;
  if (const int error = error_in_starting(program)) {
    return Finding{"jvm", Status::kProblem, fmt::format("cannot run {}: {}", program, std::strerror(error)),
                   "Name a java after '--'."};
  }
  return problem_with(java, Trouble::kOther, log.substr(kOwnLine.size(), log.find('\n') - kOwnLine.size()));
}

bool is_whole(const std::string& recording) {
  try {
    return format::Recording(recording).complete();
  } catch (const Error&) {
    return false;
  }
}

Finding record_version(const std::string& java, const Words& flags, const std::string& folder,
                       std::optional<Jvm>& jvm) {
  const std::string program = java.find('/') == std::string::npos ? java : fs::absolute(java).string();
  Words words = {"heapreel", "record", "-o", "trial.reel", "--interval", "0", "--", program};
  words.insert(words.end(), flags.begin(), flags.end());
  words.emplace_back("-version");
  const int status = run_heapreel(words, folder);
  const std::string log = read_small_file(folder + "/log", kMaxTextSize);
  const std::string trouble = read_small_file(folder + "/trouble", kMaxTextSize);
  // A trouble with no remedy, from a recorder that went on to the end, is a remark on the JVM.
  const bool is_remark =
      !trouble.empty() && static_cast<Trouble>(trouble[0]) == Trouble::kOther && is_whole(folder + "/trial.reel");
  if (!trouble.empty() && !is_remark) return problem_with(java, static_cast<Trouble>(trouble[0]), trouble.substr(1));
  if (WIFEXITED(status) && WEXITSTATUS(status) == kRefusalStatus) {
    if (auto refusal = refusal_to_start(java, program, log)) return *refusal;
  }
  if (status != 0) {
    return {"jvm", Status::kProblem,
            fmt::format("{} does not start: {:.300}", java,
                        WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : log.substr(0, log.find('\n'))),
            fmt::format("See whether this works alone: {} {} -version", java, fmt::join(flags, " "))};
  }
  if (!fs::exists(folder + "/trial.reel")) {
    return {
        "jvm", Status::kProblem,
        fmt::format("{} ran without the recorder: {:.300}", java, log.substr(0, log.find('\n'))),
        "Use a JVM that is linked with glibc, and has no setuid bit or file capabilities, which disable LD_PRELOAD."};
  }
  const format::Recording trial(folder + "/trial.reel");
  if (!trial.complete()) {
    return {"jvm", Status::kProblem, java + ": the trial's last state was not saved",
            "See the other findings, on memory and processes."};
  }
  jvm = {std::string(trial.run().jdk), format::name_of(trial.run().collector), trial.run().heap.size()};
  if (is_remark)
    return {"jvm", Status::kWarning, java + ": " + trouble.substr(1), "A tested release gives more writers."};
  return {.name = "jvm",
          .detail = fmt::format("{} is JDK {} with {} and a heap of up to {} MiB; a trial recording worked", java,
                                jvm->jdk, jvm->collector, jvm->max_heap_bytes >> 20)};
}

}  // namespace

Finding try_jvm(const Words& command, const std::string& spare_folder, std::optional<Jvm>& jvm) {
  try {
    if (!command.empty() && fs::path(command[0]).filename() != "java") {
      throw Error(command[0] + " is not java, and was not run");
    }
    const Words flags = heap_flags(command.empty() ? Words() : Words(command.begin() + 1, command.end()));
    const TrialFolder folder(spare_folder);
    return record_version(command.empty() ? default_java() : command[0], flags, folder.path(), jvm);
  } catch (const std::runtime_error& error) {
    return {"jvm", Status::kWarning, fmt::format("not tried: {}", error.what()),
            "Give a writable -o, and java itself with its flags after '--'."};
  }
}

}  // namespace heapreel::doctor
