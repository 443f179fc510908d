#include "support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "format/files.h"

namespace heapreel::test {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Words& command, const std::filesystem::path& directory)
    : errors_(memfd_create("stderr", MFD_CLOEXEC)) {
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
  const Descriptor child_input(input[0]);
  const Descriptor child_output(output[1]);
  input_ = Descriptor(input[1]);
  output_ = Descriptor(output[0]);
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Where Yama restricts ptrace, this lets the test's gcore attach.
  prctl(PR_SET_PTRACER, getppid());
  dup2(child_input.get(), STDIN_FILENO);
  dup2(child_output.get(), STDOUT_FILENO);
  dup2(errors_.get(), STDERR_FILENO);
  for (const char* name : {"JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "HEAPREEL_OPTIONS"})
    unsetenv(name);
  setenv("HEAPREEL_CACHE", "off", 1);
  if (chdir(directory.c_str()) == 0) execvp(arguments[0], arguments.data());
  std::perror(arguments[0]);
  _exit(127);
}

Process::~Process() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::read_more() {
  std::array<char, 65536> buffer{};
  const ssize_t size = read(output_.get(), buffer.data(), buffer.size());
  if (size > 0) unread_.append(buffer.data(), size);
  return size > 0;
}

std::string Process::errors() const {
  return read_file(fmt::format("/proc/self/fd/{}", errors_.get()));
}

std::string Process::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    if (!read_more()) throw std::runtime_error("the process ended before printing a line:\n" + unread_ + errors());
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

void Process::write_line(const std::string& line) const {
  if (!format::write_fully(input_.get(), line + "\n")) throw std::runtime_error("cannot write to the process");
}

Outcome Process::finish() {
  input_ = Descriptor();
  while (read_more()) {
  }
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), std::move(unread_), errors()};
}

Outcome run(const Words& command, const std::filesystem::path& directory) {
  return Process(command, directory).finish();
}

Outcome run_expecting(int status, const Words& command, const std::filesystem::path& directory) {
  Outcome outcome = run(command, directory);
  if (outcome.status != status) {
    throw std::runtime_error(fmt::format("{}\nexited with {}, not {}:\n{:.4000}\n{:.4000}", fmt::join(command, " "),
                                         outcome.status, status, outcome.out, outcome.err));
  }
  return outcome;
}

Words heapreel(const Words& arguments) {
  return Words{HEAPREEL_BUILD_DIR "/bin/heapreel"} + arguments;
}

Json ask(const Words& arguments, int status) {
  return Json::parse(run_expecting(status, heapreel(arguments) + Words{"--json"}).out);
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "heapreel-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

void write_file(const std::filesystem::path& path, const std::string& content) {
  if (!(std::ofstream(path, std::ios::binary) << content)) throw std::runtime_error("cannot write " + path.string());
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace heapreel::test
