#pragma once

#include <elf.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace heapreel::decoder {

// A mapped x86-64 ELF file. Addresses are the file's own: add the load bias to get those of a process.
class ElfFile {
 public:
  // Null unless `path` is a readable regular file of that kind.
  static std::unique_ptr<ElfFile> open(const std::string& path);
  ~ElfFile();
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  // Raw bytes; empty if it has none.
  std::string_view build_id() const;
  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  // What is loaded from `address` to the end of its segment, before relocation. Empty if the file holds nothing there.
  std::string_view loaded_bytes(uint64_t address) const;
  Elf* handle() const { return elf_; }

 private:
  explicit ElfFile(Elf* elf) : elf_(elf) {}

  Elf* elf_;
  std::string_view image_;
  std::vector<Elf64_Phdr> segments_;
};

}  // namespace heapreel::decoder
