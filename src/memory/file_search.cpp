#include "memory/file_search.h"

#include <filesystem>
#include <vector>

#include "base/error.h"
#include "memory/loaded_image.h"

namespace heapreel::memory {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDeletedSuffix = " (deleted)";
constexpr size_t kMaxSysrootEntries = 500'000;

std::optional<LoadedImage> image_of(std::string_view content) {
  return LoadedImage::parse(std::string(content.substr(0, kPageSize)), Address(kPageSize));
}

}  // namespace

FileSearch::FileSearch(std::string sysroot, const std::string& core_path)
    : sysroot_(std::move(sysroot)), core_folder_(fs::path(core_path).parent_path()) {
  std::error_code error;
  if (!sysroot_.empty() && !fs::is_directory(sysroot_, error))
    throw Error("the sysroot " + sysroot_ + " is not a folder");
}

void FileSearch::index_sysroot() {
  auto& files = sysroot_files_.emplace();
  std::error_code error;
  for (fs::recursive_directory_iterator entry(sysroot_, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end && files.size() < kMaxSysrootEntries; entry.increment(error)) {
    files.emplace(entry->path().filename(), entry->path());
  }
}

FoundFile FileSearch::find(std::string path, const std::string& first_page) {
  const bool deleted = path.ends_with(kDeletedSuffix);
  if (deleted) path.resize(path.size() - kDeletedSuffix.size());
  const auto image = image_of(first_page);
  const std::string build_id = image ? image->build_id : "";

  FoundFile found{.verified = image.has_value()};
  std::string other_build;
  const auto take = [&](const std::string& candidate) {
    auto content = InputFile::open(candidate);
    if (!content) return false;
    const auto other = image ? image_of(content->bytes()) : std::nullopt;
    if (image &&
        (build_id.empty() ? !content->bytes().starts_with(first_page) : !other || other->build_id != build_id)) {
      if (other_build.empty()) other_build = candidate;
      return false;
    }
    found.content = std::move(content);
    found.path = candidate;
    return true;
  };

  // Whatever has a deleted file's name now is another file, unless it can be shown to be the same.
  if ((image || !deleted) && take(sysroot_ + fs::path(path).lexically_normal().string())) return found;
  if (!build_id.empty()) {
    const std::string by_id = build_id_path(build_id);
    if (take(sysroot_ + "/usr/lib" + by_id) || take(sysroot_ + "/usr/lib/debug" + by_id)) return found;
  }
  const std::string name = fs::path(path).filename();
  if (image && sysroot_.empty() && take(fs::path(core_folder_) / name)) return found;
  if (image && !sysroot_.empty()) {
    if (!sysroot_files_) index_sysroot();
    for (auto [next, end] = sysroot_files_->equal_range(name); next != end; ++next) {
      if (take(next->second)) return found;
    }
  }

  found.problem = "it needs the file " + path + (build_id.empty() ? "" : " with build id " + to_hex(build_id));
  if (!other_build.empty()) found.problem += " (" + other_build + " is another build)";
  found.problem += sysroot_.empty() ? "; copy it to that path below some folder, and pass the folder as --sysroot"
                                    : ", which is not under " + sysroot_;
  return found;
}

}  // namespace heapreel::memory
