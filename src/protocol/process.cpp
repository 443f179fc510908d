#include "protocol/process.h"

#include <grp.h>

#include <cstring>
#include <iterator>
#include <sstream>
#include <thread>

#include "base/error.h"
#include "base/small_file.h"

namespace heapreel::protocol {
namespace {

// A JVM that is recorded can have 65,530 mappings.
constexpr size_t kLargestFile = 256 << 20;

std::vector<uint32_t> numbers_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<uint32_t>(words), {}};
}

}  // namespace

std::string Process::read(const std::string& file) const {
  return read_small_file(path_of(file), kLargestFile);
}

std::string Process::status(const std::string& key) const {
  const std::string text = read("status");
  const size_t line = text.find("\n" + key + ":\t");
  if (line == std::string::npos) return "";
  const size_t start = line + key.size() + 3;
  return text.substr(start, text.find('\n', start) - start);
}

std::string Process::own_pid() const {
  std::string pids = status("NStgid");
  if (pids.empty()) pids = status("Tgid");
  return pids.substr(pids.rfind('\t') + 1);
}

uint32_t Process::effective_id(const std::string& key) const {
  const std::vector<uint32_t> ids = numbers_in(status(key));
  if (ids.size() < 2) throw Error(name() + " has exited");
  return ids[1];
}

std::optional<std::string> Process::await(std::chrono::seconds patience, FunctionRef<bool()> done) const {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;; std::this_thread::sleep_for(2ms)) {
    const std::string state = status("State");
    if (done()) return std::nullopt;
    if (state.empty() || state[0] == 'Z' || state[0] == 'X') return name() + " has exited";
    if (state[0] == 'T') return name() + " is stopped: continue it first";
    if (std::chrono::steady_clock::now() > deadline) {
      return name() + " did not answer within " + std::to_string(patience.count()) + " s";
    }
  }
}

AsOwner::AsOwner(const Process& process)
    : is_changed_(geteuid() == 0 && (process.uid() != 0 || process.gid() != getegid())), own_gid_(getegid()) {
  if (!is_changed_) return;
  own_groups_.resize(getgroups(0, nullptr));
  own_groups_.resize(getgroups(static_cast<int>(own_groups_.size()), own_groups_.data()));
  const uid_t uid = process.uid();
  const gid_t gid = process.gid();
  const std::vector<gid_t> groups = numbers_in(process.status("Groups"));
  // A user namespace may forbid this, and they matter only for some folders.
  setgroups(groups.size(), groups.data());
  if (setegid(gid) == 0 && seteuid(uid) == 0) return;
  const std::string cause = std::strerror(errno);
  restore();
  throw Error("cannot act as the user of " + process.name() + ": " + cause);
}

AsOwner::~AsOwner() {
  if (is_changed_) restore();
}

void AsOwner::restore() const {
  if (seteuid(0) != 0 || setegid(own_gid_) != 0) std::abort();
  setgroups(own_groups_.size(), own_groups_.data());
}

bool as_caller_or_owner(const Process& process, FunctionRef<bool()> attempt) {
  if (attempt()) return true;
  if (geteuid() != 0 || process.status("State").empty()) return false;
  const AsOwner owner(process);
  return attempt();
}

}  // namespace heapreel::protocol
