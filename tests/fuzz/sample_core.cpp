#include <elf.h>
#include <sys/procfs.h>

#include <vector>

#include "format/wire.h"
#include "fuzz/samples.h"

namespace heapreel::fuzz {
namespace {

constexpr uint64_t kLibrary = 0x400000;

template <class... Parts>
std::string bytes_of(const Parts&... parts) {
  return (std::string(format::as_bytes(std::span(&parts, 1))) + ...);
}

std::string note(uint32_t type, std::string name, std::string description) {
  const Elf64_Nhdr header{static_cast<uint32_t>(name.size() + 1), static_cast<uint32_t>(description.size()), type};
  name.resize(name.size() / 4 * 4 + 4);
  description.resize((description.size() + 3) / 4 * 4);
  return bytes_of(header) + name + description;
}

Elf64_Ehdr elf_header(uint16_t type, uint16_t segments) {
  return {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
          .e_type = type,
          .e_machine = EM_X86_64,
          .e_version = EV_CURRENT,
          .e_phoff = sizeof(Elf64_Ehdr),
          .e_ehsize = sizeof(Elf64_Ehdr),
          .e_phentsize = sizeof(Elf64_Phdr),
          .e_phnum = segments};
}

// One page: headers, a build id, and a dynamic section with both kinds of hash table.
std::string library_page() {
  enum Place : uint64_t { kNote = 0x100, kDynamic = 0x140, kGnuHash = 0x1a0, kHash = 0x1c0, kSymbols = 0x1e0 };
  constexpr uint64_t kNames = 0x220;
  const std::string id = note(NT_GNU_BUILD_ID, "GNU", "12345678");
  std::string page = bytes_of(elf_header(ET_DYN, 3), Elf64_Phdr{PT_LOAD, PF_R, 0, 0, 0, kPageSize, 2 * kPageSize},
                              Elf64_Phdr{PT_NOTE, PF_R, kNote, kNote, 0, id.size(), id.size(), 4},
                              Elf64_Phdr{PT_DYNAMIC, PF_R, kDynamic, kDynamic, 0, 0x50, 0x50});
  const auto put = [&](uint64_t offset, const std::string& bytes) {
    page.resize(offset);
    page += bytes;
  };
  put(kNote, id);
  put(kDynamic, bytes_of(Elf64_Dyn{DT_SYMTAB, {kSymbols}}, Elf64_Dyn{DT_STRTAB, {kNames}}, Elf64_Dyn{DT_HASH, {kHash}},
                         Elf64_Dyn{DT_GNU_HASH, {kGnuHash}}));
  put(kGnuHash, bytes_of(1, 1, 0, 0, 1, 1));
  put(kHash, bytes_of(1, 2, 1, 0, 0));
  put(kSymbols, bytes_of(Elf64_Sym{}, Elf64_Sym{.st_shndx = 1, .st_value = 0x300, .st_size = 8}));
  put(kNames, "gHotSpotVMStructs");
  page.resize(kPageSize);
  return page;
}

}  // namespace

std::string sample_core(const std::string& path) {
  const std::string notes =
      note(NT_PRSTATUS, "CORE", bytes_of(elf_prstatus{.pr_pid = 77})) +
      note(NT_PRPSINFO, "CORE", bytes_of(elf_prpsinfo{.pr_pid = 77})) +
      note(NT_FILE, "CORE",
           bytes_of(uint64_t{1}, kPageSize, kLibrary, kLibrary + 2 * kPageSize, uint64_t{0}) + path + '\0');
  const uint64_t notes_offset = sizeof(Elf64_Ehdr) + 4 * sizeof(Elf64_Phdr);
  const uint64_t offset = notes_offset + notes.size();
  return bytes_of(elf_header(ET_CORE, 4), Elf64_Phdr{PT_NOTE, 0, notes_offset, 0, 0, notes.size()},
                  Elf64_Phdr{PT_LOAD, PF_R, offset, kLibrary, 0, kPageSize, kPageSize},
                  Elf64_Phdr{PT_LOAD, PF_R | PF_W, offset + kPageSize, kLibrary + 2 * kPageSize, 0, 64, kPageSize},
                  Elf64_Phdr{PT_LOAD, PF_R | PF_W, offset + kPageSize + 64, 0x7000'0000, 0, 64, 64}) +
         notes + library_page() + std::string(128, 'x');
}

}  // namespace heapreel::fuzz
