#include "attach/file_view.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <array>
#include <climits>
#include <deque>

#include "attach/refusal.h"
#include "base/small_file.h"

namespace heapreel::attach {

namespace fs = std::filesystem;

FileView::FileView(const protocol::Process& process) : process_(process) {
  constexpr size_t kLargestTable = 64 << 20;
  const auto may_look = [&] {
    std::error_code ignored;
    root_ = Descriptor(open(process.path_of("root").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    // Both are spelt from the root of its mounts, which is its own unless it has called chroot.
    const fs::path root = fs::read_symlink(process.path_of("root"), ignored);
    working_folder_ =
        ("/" / fs::read_symlink(process.path_of("cwd"), ignored).lexically_relative(root)).lexically_normal();
    return static_cast<bool>(root_);
  };
  if (!as_caller_or_owner(process, may_look)) {
    throw Refusal("no permission to see the files of " + process.name(),
                  "attach as root with CAP_SYS_PTRACE, which a java with capabilities or a changed user needs");
  }
  mounts_ = parse_mounts(process.read("mountinfo"));
  own_mounts_ = parse_mounts(read_small_file("/proc/self/mountinfo", kLargestTable));
}

Descriptor FileView::find(const fs::path& path) const {
  constexpr int kMostLinks = 40;
  std::vector<Descriptor> trail;
  const auto folder = [&] { return trail.empty() ? root_.get() : trail.back().get(); };
  std::deque<fs::path> steps(path.begin(), path.end());
  for (int links = 0; !steps.empty();) {
    const fs::path step = std::move(steps.front());
    steps.pop_front();
    std::array<char, PATH_MAX> target{};
    if (step == "/") {
      trail.clear();
    } else if (step == "..") {
      if (!trail.empty()) trail.pop_back();
    } else if (step.empty() || step == ".") {
      continue;
    } else if (readlinkat(folder(), step.c_str(), target.data(), target.size() - 1) > 0) {
      errno = ELOOP;
      if (++links > kMostLinks) return Descriptor();
      const fs::path onward = target.data();
      steps.insert(steps.begin(), onward.begin(), onward.end());
    } else if (!trail.emplace_back(openat(folder(), step.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC))) {
      return Descriptor();
    }
  }
  return Descriptor(fcntl(folder(), F_DUPFD_CLOEXEC, 0));
}

bool FileView::is_same(const fs::path& own, const fs::path& path) const {
  struct stat ours {};
  struct stat theirs {};
  return stat(own.c_str(), &ours) == 0 && fstat(find(path).get(), &theirs) == 0 && ours.st_dev == theirs.st_dev &&
         ours.st_ino == theirs.st_ino;
}

std::optional<fs::path> FileView::name_for_jvm(const fs::path& own) const {
  std::error_code error;
  const fs::path real = fs::canonical(own, error);
  if (error) return std::nullopt;
  if (is_same(real, real)) return real;
  for (const fs::path& name : names_among(mounts_, own_mounts_, real)) {
    if (is_same(real, name)) return name;
  }
  return std::nullopt;
}

fs::path FileView::name_for_caller(const fs::path& path) const {
  if (is_same(path, path)) return path;
  for (const fs::path& name : names_among(own_mounts_, mounts_, path)) {
    if (is_same(name, path)) return name;
  }
  return process_.path_of("root") + path.string();
}

bool allows(const Descriptor& file, int access) {
  const std::string name = name_of(file);
  struct statvfs mount {};
  if (!file) return false;
  // faccessat may go by the file's mode alone.
  if ((access & W_OK) != 0 && fstatvfs(file.get(), &mount) == 0 && (mount.f_flag & ST_RDONLY) != 0) {
    errno = EROFS;
    return false;
  }
  return faccessat(AT_FDCWD, name.c_str(), access, AT_EACCESS) == 0;
}

}  // namespace heapreel::attach
