#pragma once

#include <libelf.h>

#include <memory>
#include <span>

namespace heapreel::memory {

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

// Both give null on failure, and borrow what they are given.
inline ElfHandle open_elf(int descriptor) {
  elf_version(EV_CURRENT);
  return {elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end};
}

inline ElfHandle open_elf(std::span<char> image) {
  elf_version(EV_CURRENT);
  return {elf_memory(image.data(), image.size()), elf_end};
}

}  // namespace heapreel::memory
