#include "attach/mount_table.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>

namespace heapreel::attach {
namespace {

// A space, among others, is written as \040.
std::string unescaped(const std::string& field) {
  constexpr size_t kDigits = 3;
  std::string text;
  for (size_t at = 0; at < field.size(); ++at) {
    uint8_t code = 0;
    const bool is_escape = field[at] == '\\' && at + kDigits < field.size() &&
                           std::from_chars(&field[at + 1], &field[at + 1] + kDigits, code, 8).ec == std::errc();
    text += is_escape ? static_cast<char>(code) : field[at];
    if (is_escape) at += kDigits;
  }
  return text;
}

// Nothing unless `path` is `from` or lies under it.
std::optional<std::filesystem::path> moved(const std::filesystem::path& path, const std::filesystem::path& from,
                                           std::filesystem::path to) {
  auto [unmatched, rest] = std::mismatch(from.begin(), from.end(), path.begin(), path.end());
  if (unmatched != from.end()) return std::nullopt;
  for (; rest != path.end(); ++rest) to /= *rest;
  return to;
}

}  // namespace

std::vector<Mount> parse_mounts(const std::string& text) {
  std::vector<Mount> mounts;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string id;
    std::string device;
    std::string root;
    std::string place;
    if (fields >> id >> id >> device >> root >> place && root.starts_with('/') && place.starts_with('/'))
      mounts.push_back({device, unescaped(root), unescaped(place)});
  }
  return mounts;
}

std::vector<std::filesystem::path> names_among(const std::vector<Mount>& others, const std::vector<Mount>& own,
                                               const std::filesystem::path& path) {
  std::vector<std::filesystem::path> names;
  for (const Mount& mount : own) {
    const auto within = moved(path, mount.place, mount.root);
    if (!within) continue;
    for (const Mount& other : others) {
      if (other.device != mount.device) continue;
      if (auto name = moved(*within, other.root, other.place)) names.push_back(std::move(*name));
    }
  }
  return names;
}

}  // namespace heapreel::attach
