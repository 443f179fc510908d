#include "decoder/library_files.h"

#include "memory/file_search.h"

namespace heapreel::decoder {
namespace {

std::unique_ptr<ElfFile> open_build(const std::string& path, std::string_view build_id) {
  std::unique_ptr<ElfFile> file = ElfFile::open(path);
  if (file && file->build_id() != build_id) file.reset();
  return file;
}

}  // namespace

LibraryFiles::LibraryFiles(std::string_view path, std::string_view build_id, const std::string& debug_directory) {
  if (build_id.empty()) return;
  const std::string by_id = debug_directory + memory::build_id_path(build_id);
  binary_ = open_build(std::string(path), build_id);
  if (!binary_) binary_ = open_build(by_id, build_id);
  debug_ = open_build(by_id + ".debug", build_id);
}

const SymbolTable& LibraryFiles::symbols() {
  if (!symbols_) {
    std::vector<const ElfFile*> files;
    if (binary_) files.push_back(binary_.get());
    if (debug_) files.push_back(debug_.get());
    symbols_.emplace(files);
  }
  return *symbols_;
}

std::optional<SourceLine> LibraryFiles::line_at(uint64_t address) {
  const ElfFile* file = debug_ ? debug_.get() : binary_.get();
  if (file == nullptr) return std::nullopt;
  if (!lines_) lines_.emplace(*file);
  return lines_->line_at(address);
}

}  // namespace heapreel::decoder
