#include "dap/sources.h"

#include <algorithm>
#include <fstream>

namespace heapreel::dap {
namespace {

namespace fs = std::filesystem;

std::string package_of(const analysis::StackFrame& frame) {
  const size_t dot = frame.class_name.rfind('.');
  return dot == std::string::npos ? "" : frame.class_name.substr(0, dot);
}

bool declares_package(const fs::path& file, const std::string& package) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return false;
  std::ifstream lines(file);
  bool is_in_comment = false;
  for (std::string line; std::getline(lines, line);) {
    std::string_view rest = line;
    if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
    while (!rest.empty()) {
      if (is_in_comment) {
        const size_t end = rest.find("*/");
        is_in_comment = end == std::string_view::npos;
        rest.remove_prefix(is_in_comment ? rest.size() : end + 2);
      }
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
      if (!rest.starts_with("/*")) break;
      is_in_comment = true;
      rest.remove_prefix(2);
    }
    if (!rest.starts_with("package ")) continue;
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', rest.find(' ')), rest.size()));
    return rest.substr(0, rest.find_first_of("; \t\r")) == package;
  }
  return package.empty();
}

std::multimap<std::string, fs::path> sources_below(const fs::path& folder) {
  // A launch must not hang on a folder as large as a home directory.
  constexpr size_t kMostEntries = 500'000;
  std::multimap<std::string, fs::path> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (size_t count = 0; !error && entry != fs::end(entry) && count < kMostEntries; entry.increment(error), ++count) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "node_modules") entry.disable_recursion_pending();
    for (const char* extension : {".java", ".kt", ".scala", ".groovy"}) {
      if (name.ends_with(extension)) files.emplace(name, entry->path());
    }
  }
  return files;
}

}  // namespace

Sources::Sources(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    std::error_code error;
    const fs::path whole = fs::absolute(folder, error).lexically_normal();
    if (fs::is_directory(whole, error)) {
      roots_.push_back({whole, sources_below(whole)});
    } else {
      missing_folders_.push_back(folder);
    }
  }
}

const std::string& Sources::find(const analysis::StackFrame& frame) {
  const auto [known, is_new] = found_.try_emplace({package_of(frame), frame.is_java ? frame.file : ""});
  if (is_new) known->second = search(known->first.first, known->first.second);
  return known->second;
}

std::string Sources::search(const std::string& package, const std::string& file) const {
  // The names come from a recording, and must not lead out of the folders.
  if (file.empty() || file.find('/') != std::string::npos) return "";
  std::string below = package + "/";
  std::ranges::replace(below, '.', '/');
  below.erase(0, below.find_first_not_of('/'));
  for (const Root& root : roots_) {
    std::error_code error;
    if (const fs::path usual = root.folder / below / file; fs::is_regular_file(usual, error)) return usual;
    std::vector<fs::path> fitting;
    for (auto [each, end] = root.files.equal_range(file); each != end; ++each) {
      if (declares_package(each->second, package)) fitting.push_back(each->second);
    }
    if (fitting.size() == 1) return fitting.front();
  }
  return "";
}

bool is_source_of(const fs::path& file, const analysis::StackFrame& frame) {
  return file.filename() == frame.file && declares_package(file, package_of(frame));
}

}  // namespace heapreel::dap
