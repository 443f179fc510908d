#include "decoder/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>

#include "base/descriptor.h"

namespace heapreel::decoder {

std::unique_ptr<ElfFile> ElfFile::open(const std::string& path) {
  // Paths come from recordings, and opening a device or a FIFO could block or have effects.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return nullptr;
  const Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor) return nullptr;

  elf_version(EV_CURRENT);
  Elf* elf = elf_begin(descriptor.get(), ELF_C_READ_MMAP, nullptr);
  if (elf == nullptr) return nullptr;
  std::unique_ptr<ElfFile> file(new ElfFile(elf));
  GElf_Ehdr header{};
  if (gelf_getehdr(elf, &header) == nullptr || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_machine != EM_X86_64) {
    return nullptr;
  }

  size_t size = 0;
  const char* image = elf_rawfile(elf, &size);
  size_t segment_count = 0;
  if (image == nullptr || elf_getphdrnum(elf, &segment_count) != 0) return nullptr;
  file->image_ = {image, size};
  for (size_t index = 0; index < segment_count; ++index) {
    if (gelf_getphdr(elf, static_cast<int>(index), &file->segments_.emplace_back()) == nullptr) return nullptr;
  }
  // The whole image is mapped by now, so the descriptor can go.
  elf_cntl(elf, ELF_C_FDDONE);
  return file;
}

ElfFile::~ElfFile() {
  elf_end(elf_);
}

std::string_view ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf_, &id);
  return size > 0 ? std::string_view(static_cast<const char*>(id), static_cast<size_t>(size)) : std::string_view();
}

std::string_view ElfFile::loaded_bytes(uint64_t address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_LOAD || segment.p_offset > image_.size()) continue;
    const std::string_view bytes = image_.substr(segment.p_offset, segment.p_filesz);
    if (address - segment.p_vaddr < bytes.size()) return bytes.substr(address - segment.p_vaddr);
  }
  return {};
}

}  // namespace heapreel::decoder
