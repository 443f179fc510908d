#include "memory/core_file.h"

#include <gelf.h>
#include <sys/procfs.h>

#include <algorithm>

#include "base/linux_abi.h"
#include "format/wire.h"
#include "memory/core_container.h"
#include "memory/elf_handle.h"

namespace heapreel::memory {
namespace {

constexpr uint64_t kMaxSegments = 1 << 24;
constexpr uint64_t kMaxNotesSize = 1 << 30;

// Past 65,534 the count is in a section header at the very end of the file, which a short core has lost. Segment
// contents start right after the table, though, so the table ends at the lowest offset that it names.
uint64_t count_program_headers(Elf* elf, const Elf64_Ehdr& header, std::string_view file) {
  if (header.e_phnum != PN_XNUM) return header.e_phnum;
  GElf_Shdr first{};
  if (gelf_getshdr(elf_getscn(elf, 0), &first) != nullptr && first.sh_info >= PN_XNUM) return first.sh_info;

  const std::string_view table = file.substr(std::min<uint64_t>(header.e_phoff, file.size()));
  uint64_t count = kMaxSegments + 1;
  for (uint64_t index = 0; index < std::min<uint64_t>(count, table.size() / sizeof(Elf64_Phdr)); ++index) {
    const auto entry = format::item_at<Elf64_Phdr>(table, index);
    if (entry.p_filesz > 0) count = std::min(count, (entry.p_offset - header.e_phoff) / sizeof entry);
    // The contents may be aligned to a page, after zeros.
    if (entry.p_type == PT_NULL) count = index;
  }
  return count;
}

// Sorts by address, and says whether any two overlap.
template <class Item>
bool sort_and_find_overlap(std::vector<Item>& items) {
  std::sort(items.begin(), items.end(),
            [](const Item& left, const Item& right) { return left.range.begin < right.range.begin; });
  return std::adjacent_find(items.begin(), items.end(), [](const Item& left, const Item& right) {
           return left.range.end > right.range.begin;
         }) != items.end();
}

}  // namespace

CoreFile::CoreFile(std::string path) : path_(std::move(path)), content_(open_core_content(path_)) {
  const uint64_t size = content_.size();
  const auto header = format::item_at<Elf64_Ehdr>(content_.bytes(), 0);
  const ElfHandle elf = open_elf(content_.descriptor());
  if (!elf) damaged(elf_errmsg(-1));
  if (header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phnum == 0) damaged("it has no table of segments");

  const uint64_t count = count_program_headers(elf.get(), header, content_.bytes());
  if (header.e_phoff > size || count * sizeof(Elf64_Phdr) > size - header.e_phoff) {
    throw Error(path_ + " is truncated: it ends inside its table of segments, after " + std::to_string(size) +
                " bytes");
  }
  if (count > kMaxSegments) throw Error(path_ + " has more than the limit of 16,777,216 segments");

  uint64_t full_size = 0;
  uint64_t loaded_size = 0;
  uint64_t notes_size = 0;
  bool notes_cut = false;
  for (uint64_t index = 0; index < count; ++index) {
    const auto entry = format::item_at<Elf64_Phdr>(content_.bytes().substr(header.e_phoff), index);
    if (entry.p_type != PT_LOAD && entry.p_type != PT_NOTE) continue;
    if (entry.p_offset + entry.p_filesz < entry.p_offset || entry.p_vaddr + entry.p_memsz < entry.p_vaddr) {
      damaged("segment " + std::to_string(index) + " wraps around");
    }
    if (entry.p_filesz > 0) full_size = std::max(full_size, entry.p_offset + entry.p_filesz);
    const uint64_t available = std::min(entry.p_filesz, size - std::min(size, entry.p_offset));
    if (entry.p_type == PT_LOAD) {
      if (entry.p_memsz == 0) continue;
      segments_.push_back({.range = {Address(entry.p_vaddr), Address(entry.p_vaddr + entry.p_memsz)},
                           .flags = entry.p_flags,
                           .offset = entry.p_offset,
                           .dumped = std::min(entry.p_filesz, entry.p_memsz),
                           .available = std::min(available, entry.p_memsz)});
      // Else a small file could stand for any amount of memory to read.
      loaded_size += segments_.back().available;
      if (loaded_size > size) damaged("its segments share bytes");
      continue;
    }

    notes_cut = notes_cut || available < entry.p_filesz;
    notes_size += available;
    if (notes_size > std::min(size, kMaxNotesSize)) damaged("its notes are implausibly large");
    if (available == 0) continue;
    Elf_Data* notes = elf_getdata_rawchunk(elf.get(), static_cast<int64_t>(entry.p_offset), available, ELF_T_NHDR);
    if (notes == nullptr) damaged(elf_errmsg(-1));
    const std::string_view bytes(static_cast<const char*>(notes->d_buf), notes->d_size);
    GElf_Nhdr note{};
    size_t name = 0;
    size_t description = 0;
    for (size_t next = 0; (next = gelf_getnote(notes, next, &note, &name, &description)) != 0;) {
      if (bytes.substr(name, note.n_namesz).starts_with("CORE")) {
        read_note(note.n_type, bytes.substr(description, note.n_descsz));
      }
    }
  }
  if (sort_and_find_overlap(segments_)) damaged("two of its segments overlap");
  if (sort_and_find_overlap(file_mappings_)) damaged("two of its mapped files overlap");

  if (full_size > size) {
    truncation_ =
        path_ + " is truncated: it has " + std::to_string(size) + " of " + std::to_string(full_size) + " bytes";
    if (notes_cut) truncation_ += ", and has lost notes, which hold the threads' registers and the mapped files' names";
  }
}

void CoreFile::read_note(uint32_t type, std::string_view description) {
  if (type == NT_PRSTATUS && description.size() >= sizeof(elf_prstatus)) {
    const auto status = format::item_at<elf_prstatus>(description, 0);
    CoreThread& thread = threads_.emplace_back(CoreThread{.id = static_cast<uint32_t>(status.pr_pid)});
    static_assert(sizeof thread.registers == sizeof status.pr_reg);
    std::memcpy(&thread.registers, status.pr_reg, sizeof thread.registers);
  } else if (type == NT_PRPSINFO && description.size() >= sizeof(elf_prpsinfo)) {
    pid_ = format::item_at<elf_prpsinfo>(description, 0).pr_pid;
  } else if (type == NT_FILE) {
    read_file_note(description);
  }
}

// A count and a unit of offsets, then start, end and offset for each mapping, then their paths.
void CoreFile::read_file_note(std::string_view description) {
  const auto word = [&](uint64_t index) { return format::item_at<uint64_t>(description, index); };
  const uint64_t words = description.size() / kWordSize;
  if (words < 2 || word(0) > (words - 2) / 3) damaged("its list of mapped files is cut short");
  std::string_view paths = description.substr((2 + 3 * word(0)) * kWordSize);
  for (uint64_t index = 0; index < word(0); ++index) {
    const size_t length = paths.find('\0');
    const AddressRange range{Address(word(2 + 3 * index)), Address(word(3 + 3 * index))};
    if (length == std::string_view::npos || range.empty()) damaged("its list of mapped files is malformed");
    file_mappings_.push_back({range, word(4 + 3 * index) * word(1), std::string(paths.substr(0, length))});
    paths.remove_prefix(length + 1);
  }
}

void CoreFile::damaged(const std::string& what) const {
  throw Error(path_ + " is a damaged core: " + what);
}

}  // namespace heapreel::memory
