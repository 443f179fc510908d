#include "export/core_writer.h"

#include <elf.h>
#include <sys/procfs.h>

#include <algorithm>

#include "format/wire.h"

namespace heapreel::exports {
namespace {

template <class T>
void append(std::string& bytes, const T& item) {
  bytes += format::as_bytes(std::span(&item, 1));
}

template <class Description>
void append_note(std::string& notes, uint32_t type, const Description& description) {
  static_assert(sizeof description % 4 == 0, "notes are aligned to four bytes");
  append(notes, Elf64_Nhdr{.n_namesz = 5, .n_descsz = sizeof description, .n_type = type});
  notes.append("CORE\0\0\0\0", 8);
  append(notes, description);
}

std::string process_notes(uint32_t pid) {
  std::string notes;
  elf_prstatus thread{};
  thread.pr_pid = static_cast<pid_t>(pid);
  append_note(notes, NT_PRSTATUS, thread);
  append_note(
      notes, NT_PRPSINFO,
      elf_prpsinfo{.pr_pid = thread.pr_pid, .pr_fname = "java", .pr_psargs = "java (heap only, from heapreel)"});
  return notes;
}

std::vector<AddressRange> without_left_out_pages(const memory::Memory& memory, std::span<const AddressRange> ranges) {
  std::vector<AddressRange> held;
  for (const AddressRange& range : ranges) {
    for (Address page = range.begin; page < range.end; page += kPageSize) {
      const Address end = std::min(page + kPageSize, range.end);
      if (memory.skip_left_out({page, end}) == end) continue;
      if (page == range.begin || held.empty() || held.back().end != page) held.push_back({page, end});
      held.back().end = end;
    }
  }
  return held;
}

}  // namespace

void write_core(OutputFile& out, const memory::Memory& memory, std::span<const AddressRange> used, uint32_t pid) {
  const std::vector<AddressRange> ranges = without_left_out_pages(memory, used);
  // A count too large for the file header goes in the first section header.
  const uint64_t count = ranges.size() + 1;
  const bool extended = count >= PN_XNUM;
  const std::string notes = process_notes(pid);
  const uint64_t table_offset = sizeof(Elf64_Ehdr) + (extended ? sizeof(Elf64_Shdr) : 0);
  const uint64_t notes_offset = table_offset + count * sizeof(Elf64_Phdr);
  const uint64_t pages_offset = Address(notes_offset + notes.size()).page_ceiling().value;

  std::string bytes;
  append(bytes, Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                           .e_type = ET_CORE,
                           .e_machine = EM_X86_64,
                           .e_version = EV_CURRENT,
                           .e_phoff = table_offset,
                           .e_shoff = extended ? sizeof(Elf64_Ehdr) : 0,
                           .e_ehsize = sizeof(Elf64_Ehdr),
                           .e_phentsize = sizeof(Elf64_Phdr),
                           .e_phnum = static_cast<Elf64_Half>(extended ? PN_XNUM : count),
                           .e_shentsize = sizeof(Elf64_Shdr),
                           .e_shnum = static_cast<Elf64_Half>(extended ? 1 : 0)});
  if (extended) append(bytes, Elf64_Shdr{.sh_size = 1, .sh_info = static_cast<Elf64_Word>(count)});
  append(bytes, Elf64_Phdr{.p_type = PT_NOTE, .p_offset = notes_offset, .p_filesz = notes.size(), .p_align = 4});
  uint64_t offset = pages_offset;
  for (const AddressRange& range : ranges) {
    append(bytes,
           Elf64_Phdr{PT_LOAD, PF_R | PF_W, offset, range.begin.value, 0, range.size(), range.size(), kPageSize});
    offset += range.size();
  }
  bytes += notes;
  bytes.resize(pages_offset);
  out.write(bytes);

  bytes.resize(kPageSize);
  for (const AddressRange& range : ranges) {
    for (Address page = range.begin; page < range.end; page += kPageSize) {
      PageMask left_out;
      if (!memory.read_page(page, bytes.data(), left_out))
        throw Error("the heap at " + to_string(page) + " is missing");
      out.write({bytes.data(), std::min(kPageSize, range.end - page)});
    }
  }
}

}  // namespace heapreel::exports
