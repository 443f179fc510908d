#include "base/memory_headroom.h"

#include <algorithm>
#include <charconv>

#include "base/small_file.h"

namespace heapreel {
namespace {

constexpr size_t kMaxFileSize = 4 << 20;
// Version 1 writes "no limit" as a number near 2^63.
constexpr uint64_t kNoLimit = uint64_t{1} << 62;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

bool lists_memory(const std::string& controllers) {
  return ("," + controllers + ",").find(",memory,") != std::string::npos;
}

std::optional<uint64_t> leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  uint64_t number = 0;
  return std::from_chars(text.begin(), text.end(), number).ec == std::errc() ? std::optional(number) : std::nullopt;
}

// The number on the line that starts with `key`.
std::optional<uint64_t> number_after(const std::string& text, const std::string& key) {
  const size_t line = ("\n" + text).find("\n" + key + " ");
  return line == std::string::npos ? std::nullopt : leading_number(std::string_view(text).substr(line + key.size()));
}

// This process's place in a hierarchy, from lines like "4:memory:/a/b" and, for version 2, "0::/a/b".
std::optional<std::string> own_cgroup(const std::string& memberships, bool is_version_2) {
  for (const std::string& line : split(memberships, '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() >= 3 && (is_version_2 ? fields[1].empty() : lists_memory(fields[1]))) {
      return line.substr(fields[0].size() + fields[1].size() + 2);
    }
  }
  return std::nullopt;
}

}  // namespace

MemoryHeadroom::MemoryHeadroom(std::string root) : root_(std::move(root)) {
  is_strict_ = read_small_file(root_ + "/proc/sys/vm/overcommit_memory", 1).starts_with('2');
  const std::string memberships = read_small_file(root_ + "/proc/self/cgroup", kMaxFileSize);
  for (const std::string& line : split(read_small_file(root_ + "/proc/self/mountinfo", kMaxFileSize), '\n')) {
    // As in proc(5): the mounted directory is field 4 and its mount point field 5. The type and options come last.
    const std::vector<std::string> fields = split(line, ' ');
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool is_version_2 = type == "cgroup2";
    if (!is_version_2 && !(type == "cgroup" && lists_memory(fields.back()))) continue;
    const std::optional<std::string> own = own_cgroup(memberships, is_version_2);
    const std::string mounted = fields[3] == "/" ? "" : fields[3];
    if (own && (*own + "/").starts_with(mounted + "/")) {
      add_with_ancestors(root_ + fields[4], own->substr(mounted.size()), is_version_2);
    }
  }
}

void MemoryHeadroom::add_with_ancestors(const std::string& mount_point, std::string below, bool is_version_2) {
  if (below == "/") below.clear();
  for (; !below.empty(); below.resize(below.rfind('/'))) cgroups_.push_back({mount_point + below, is_version_2});
  cgroups_.push_back({mount_point, is_version_2});
}

std::optional<Headroom> MemoryHeadroom::read_cgroup(const Cgroup& cgroup, uint64_t enough) {
  const auto file = [&](const char* name) {
    return read_small_file(cgroup.directory + "/memory." + name, kMaxFileSize);
  };
  const std::optional<uint64_t> limit = leading_number(file(cgroup.is_version_2 ? "max" : "limit_in_bytes"));
  if (!limit || *limit >= kNoLimit) return std::nullopt;
  std::optional<uint64_t> used = leading_number(file(cgroup.is_version_2 ? "current" : "usage_in_bytes"));
  if (!used) return std::nullopt;
  if (*used > *limit || *limit - *used < enough) {
    // Unlike the totals "file" and "cache", these two leave out tmpfs, which cannot be dropped.
    const std::string statistics = file("stat");
    for (const std::string key : {"active_file", "inactive_file"}) {
      *used -= std::min(*used, number_after(statistics, cgroup.is_version_2 ? key : "total_" + key).value_or(0));
    }
  }
  return Headroom{*limit - std::min(*limit, *used), *limit, cgroup.directory};
}

std::optional<Headroom> MemoryHeadroom::read(uint64_t enough) const {
  std::optional<Headroom> tightest;
  const std::string machine = read_small_file(root_ + "/proc/meminfo", kMaxFileSize);
  if (const auto available = number_after(machine, "MemAvailable:")) {
    tightest = {*available << 10, number_after(machine, "MemTotal:").value_or(0) << 10, ""};
  }
  if (const auto limit = number_after(machine, "CommitLimit:"); limit && is_strict_) {
    const uint64_t left = *limit - std::min(*limit, number_after(machine, "Committed_AS:").value_or(0));
    if (!tightest || left << 10 < tightest->bytes) tightest = {left << 10, *limit << 10, ""};
  }
  for (const Cgroup& cgroup : cgroups_) {
    std::optional<Headroom> headroom = read_cgroup(cgroup, enough);
    if (headroom && (!tightest || headroom->bytes < tightest->bytes)) tightest = std::move(headroom);
  }
  return tightest;
}

}  // namespace heapreel
