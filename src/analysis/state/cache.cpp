#include "analysis/state/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <memory>
#include <tuple>
#include <vector>

#include "base/hash.h"

// An entry's file is a checksum of its name and content, and then the content.

namespace heapreel::analysis {
namespace {

constexpr std::string_view kEntrySuffix = ".heapreel-cache";
// A recorder may be writing to the same disk.
constexpr uint64_t kFreeBytesPerByteKept = 10;

std::string variable_or_empty(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

uint64_t entry_checksum(const std::string& name, std::string_view content) {
  return hash(content, hash(name));
}

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

void make_private_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
}

// With read() or write().
template <class Byte>
bool transfer_all(const auto& transfer, const Descriptor& file, Byte* bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = transfer(file.get(), bytes + done, size - done);
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

bool may_write(const Descriptor& folder, uint64_t bytes) {
  // Passing this limit would end the process.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || bytes > file_size.rlim_cur) return false;
  struct statvfs disk {};
  return fstatvfs(folder.get(), &disk) == 0 && bytes <= disk.f_bavail * disk.f_frsize / kFreeBytesPerByteKept;
}

}  // namespace

Cache Cache::of_user() {
  if (const std::string chosen = variable_or_empty("HEAPREEL_CACHE"); !chosen.empty())
    return chosen == "off" ? Cache() : Cache(chosen);
  const std::string caches = variable_or_empty("XDG_CACHE_HOME");
  const std::string home = variable_or_empty("HOME");
  const bool has_caches = caches.starts_with('/');
  // Under sudo these may be another user's, who could not use or delete what we made there.
  struct stat status {};
  const bool exists = stat((has_caches ? caches : home).c_str(), &status) == 0;
  if (exists ? status.st_uid != geteuid() : !has_caches) return {};
  return Cache((has_caches ? caches : home + "/.cache") + "/heapreel");
}

Descriptor Cache::open_folder() const {
  Descriptor opened(is_on() ? open(folder().c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1);
  struct stat status {};
  return opened && fstat(opened.get(), &status) == 0 && is_private(status) ? std::move(opened) : Descriptor();
}

std::optional<std::string> Cache::load(const std::string& name) const {
  const Descriptor place = open_folder();
  if (!place) return std::nullopt;
  const std::string file_name = name + std::string(kEntrySuffix);
  const Descriptor file(openat(place.get(), file_name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  uint64_t checksum = 0;
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto size = static_cast<uint64_t>(status.st_size);
  if (size < sizeof checksum || size > max_bytes_) return std::nullopt;
  std::string content(size - sizeof checksum, '\0');
  if (!transfer_all(::read, file, reinterpret_cast<char*>(&checksum), sizeof checksum) ||
      !transfer_all(::read, file, content.data(), content.size()) || checksum != entry_checksum(name, content)) {
    return std::nullopt;
  }
  futimens(file.get(), nullptr);
  return content;
}

void Cache::store(const std::string& name, std::string_view content) const {
  const uint64_t checksum = entry_checksum(name, content);
  const uint64_t size = sizeof checksum + content.size();
  if (!is_on() || size > max_bytes_) return;
  make_private_folders(folder());
  const Descriptor place = open_folder();
  if (!place || !may_write(place, size)) return;
  make_room(size);

  // What a killed command leaves has the suffix too, and so goes in its turn.
  const std::string file_name = name + std::string(kEntrySuffix);
  const std::string draft = "draft-" + std::to_string(getpid()) + "-" + file_name;
  const Descriptor file(openat(place.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) return;
  if (!transfer_all(::write, file, reinterpret_cast<const char*>(&checksum), sizeof checksum) ||
      !transfer_all(::write, file, content.data(), content.size()) ||
      renameat(place.get(), draft.c_str(), place.get(), file_name.c_str()) != 0) {
    unlinkat(place.get(), draft.c_str(), 0);
  }
}

void Cache::make_room(uint64_t bytes) const {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder().c_str()), closedir);
  if (!listing) return;
  std::vector<std::tuple<time_t, long, std::string, uint64_t>> entries;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat status {};
    if (std::string_view(entry->d_name).ends_with(kEntrySuffix) &&
        fstatat(dirfd(listing.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, entry->d_name, status.st_size);
    }
  }
  std::sort(entries.rbegin(), entries.rend());
  for (const auto& [seconds, nanoseconds, name, size] : entries) {
    bytes += size;
    if (bytes > max_bytes_) unlinkat(dirfd(listing.get()), name.c_str(), 0);
  }
}

}  // namespace heapreel::analysis
