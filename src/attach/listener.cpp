#include "attach/listener.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <csignal>
#include <cstring>

#include "attach/refusal.h"
#include "base/small_file.h"

namespace heapreel::attach {
namespace {

using namespace std::chrono_literals;
using protocol::AsOwner;

constexpr std::chrono::seconds kPatienceWithSignal = 5s;
// A JVM that is still starting ignores the signal.
constexpr int kSignals = 2;
constexpr std::chrono::seconds kPatienceWithReply = 60s;
constexpr size_t kLargestReply = 4 << 20;
constexpr size_t kLongestArgument = 1024;

std::string trimmed(const std::string& text) {
  const size_t start = text.find_first_not_of(" \n");
  return start == std::string::npos ? "" : text.substr(start, text.find_last_not_of(" \n") + 1 - start);
}

// The counters that jps reads begin with "0" under this name if attaching is disabled.
std::optional<bool> is_disabled_by_counters(const Target& target) {
  constexpr std::string_view kName("sun.rt.jvmCapabilities", sizeof "sun.rt.jvmCapabilities");
  for (const std::filesystem::path& file : target.mapped_files()) {
    if (!file.parent_path().filename().string().starts_with("hsperfdata_")) continue;
    const Descriptor found = target.files().find(file);
    struct stat status {};
    if (fstat(found.get(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const std::string counters = read_small_file(name_of(found), kLargestReply);
    const size_t name = counters.find(kName);
    const size_t value = name == std::string::npos ? name : counters.find_first_not_of('\0', name + kName.size());
    if (value != std::string::npos) return counters[value] == '0';
  }
  return std::nullopt;
}

bool is_disabled_by_flags(const protocol::Process& process) {
  const std::string launch = process.read("environ") + process.read("cmdline");
  const size_t flag = launch.rfind("DisableAttachMechanism");
  return flag != std::string::npos && launch.substr(0, flag).ends_with("-XX:+");
}

}  // namespace

ListenerReply parse_reply(const std::string& reply) {
  const size_t end = reply.find('\n');
  if (end == std::string::npos) return {false, "it closed the connection"};
  return {reply.starts_with("0\n"), trimmed(reply.substr(end))};
}

// JDK 8 gives the agent's result alone, and later ones give words before it. From 21 they report success regardless.
std::optional<std::string> failure_to_load(const ListenerReply& reply) {
  if (reply.is_success && (reply.text == "0" || reply.text == "return code: 0")) return std::nullopt;
  return reply.text.empty() ? "it gave no reason" : reply.text;
}

Listener::Listener(const Target& target) : target_(target) {
  const AsOwner owner(process_);
  temporary_folder_ = target.files().find("/tmp");
  if (!temporary_folder_) {
    throw Refusal(process_.name() + " cannot listen for tools, as it has no /tmp (" + std::strerror(errno) + ")",
                  "mount a writable folder there, or " + std::string(kRestartRemedy));
  }
  if (connect()) return;
  check_can_start();
  start();
}

// None unless the process itself listens. A container that restarts finds the socket of its last JVM, with the same
// pid.
Descriptor Listener::connect() const {
  const Descriptor file(
      openat(temporary_folder_.get(), (".java_pid" + process_.own_pid()).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISSOCK(status.st_mode)) return Descriptor();
  sockaddr_un address{.sun_family = AF_UNIX};
  name_of(file).copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor channel(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (::connect(channel.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    if (errno != EAGAIN) return Descriptor();
    throw Refusal(process_.name() + " is busy with other tools", "try again");
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(channel.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == process_.pid())
    return channel;
  throw Refusal(
      "another process listens in the place of " + process_.name() + ", as two JVMs with one pid share a /tmp",
      "give each container its own");
}

void Listener::check_can_start() const {
  if (is_disabled_by_counters(target_).value_or(is_disabled_by_flags(process_)))
    throw Refusal(process_.name() + " runs with -XX:+DisableAttachMechanism", kRestartRemedy);
  if ((std::strtoull(process_.status("SigCgt").c_str(), nullptr, 16) >> (SIGQUIT - 1) & 1) == 0) {
    throw Refusal(process_.name() + " neither listens for tools nor catches SIGQUIT, which would kill it",
                  "try again if it is still starting, or else " + std::string(kRestartRemedy));
  }
}

void Listener::start() const {
  // With this file there, the signal starts the listener and prints no threads.
  const std::string trigger = ".attach_pid" + process_.own_pid();
  unlinkat(temporary_folder_.get(), trigger.c_str(), 0);
  if (!Descriptor(openat(temporary_folder_.get(), trigger.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600))) {
    const std::string cause =
        errno == EROFS ? "is read-only" : std::string("cannot be written (") + std::strerror(errno) + ")";
    throw Refusal(process_.name() + " cannot listen for tools, as its /tmp " + cause,
                  "mount a writable folder there, or " + std::string(kRestartRemedy));
  }
  std::optional<std::string> failure = "";
  for (int signals = 0; signals < kSignals && failure; ++signals) {
    if (kill(process_.pid(), SIGQUIT) != 0) {
      failure = "cannot signal " + process_.name() + " (" + std::strerror(errno) + ")";
      break;
    }
    failure = process_.await(kPatienceWithSignal, [&] { return static_cast<bool>(connect()); });
    if (process_.status("State").find_first_of("RSD") != 0) break;
  }
  unlinkat(temporary_folder_.get(), trigger.c_str(), 0);
  if (!failure) return;
  throw Refusal(*failure, "if jcmd fails too, attaching is disabled in it, or its socket in /tmp was removed; " +
                              std::string(kRestartRemedy));
}

std::string Listener::converse(std::initializer_list<std::string_view> words) const {
  constexpr size_t kWords = 4;
  std::string request = {'1', '\0'};  // The protocol's version.
  for (const std::string_view word : words) {
    if (word.size() > kLongestArgument)
      throw Refusal("the path of the recorder's library is too long", "move heapreel");
    request.append(word) += '\0';
  }
  request.append(kWords - words.size(), '\0');

  const AsOwner owner(process_);
  const Descriptor channel = connect();
  if (send(channel.get(), request.data(), request.size(), MSG_NOSIGNAL) != static_cast<ssize_t>(request.size()))
    throw Refusal(process_.name() + " has stopped listening for tools", "try again");
  std::string reply;
  const auto is_whole = [&] {
    std::array<char, 1 << 16> piece;
    ssize_t size = 0;
    while (reply.size() < kLargestReply && (size = read(channel.get(), piece.data(), piece.size())) > 0)
      reply.append(piece.data(), size);
    return size >= 0 || errno != EAGAIN;
  };
  if (const auto failure = process_.await(kPatienceWithReply, is_whole))
    throw Refusal(*failure, "nothing was recorded");
  return reply;
}

std::string Listener::run(const std::string& command) const {
  const ListenerReply reply = parse_reply(converse({"jcmd", command}));
  if (!reply.is_success)
    throw Refusal(process_.name() + " refused " + command + " (" + reply.text + ")", kRestartRemedy);
  return reply.text;
}

void Listener::load_agent(const std::string& library, const std::string& argument) const {
  if (const auto failure = failure_to_load(parse_reply(converse({"load", library, "true", argument})))) {
    throw Refusal(process_.name() + " could not load " + library + " (" + *failure + ")",
                  "if its glibc is older than this build's, use the release tarball");
  }
}

}  // namespace heapreel::attach
