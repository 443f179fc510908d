#include "preload/late/loaded_object.h"

#include <sys/mman.h>

#include <algorithm>

#include "memory/live_memory.h"

namespace heapreel::preload {

using memory::as_pointer;

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : base_(info.dlpi_addr), name_(info.dlpi_name), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

void LoadedObject::for_each(FunctionRef<void(const LoadedObject&)> visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* visitor) {
        (*static_cast<decltype(visit)*>(visitor))(LoadedObject(*info));
        return 0;
      },
      &visit);
}

AddressRange LoadedObject::range_of(const Elf64_Phdr& segment) const {
  return {base_ + segment.p_vaddr, base_ + segment.p_vaddr + segment.p_memsz};
}

const Elf64_Phdr* LoadedObject::segment_holding(Address address) const {
  const auto found = std::ranges::find_if(segments_, [&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && range_of(segment).contains(address);
  });
  return found != segments_.end() ? &*found : nullptr;
}

AddressRange LoadedObject::extent() const {
  AddressRange whole{Address(UINT64_MAX), Address()};
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD)
      whole = {std::min(whole.begin, range_of(segment).begin), std::max(whole.end, range_of(segment).end)};
  }
  return whole;
}

void LoadedObject::for_each_writable_segment(FunctionRef<void(AddressRange)> visit) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) visit(range_of(segment));
  }
}

uint64_t LoadedObject::dynamic_value(int64_t tag) const {
  const auto dynamic = std::ranges::find(segments_, uint32_t{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments_.end()) return 0;
  for (const auto* entry = static_cast<Elf64_Dyn*>(as_pointer(range_of(*dynamic).begin)); entry->d_tag != DT_NULL;
       ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The loader makes these addresses absolute, unless the section is read-only.
template <class Entry>
const Entry* LoadedObject::table(int64_t tag) const {
  const Address given(dynamic_value(tag));
  return static_cast<const Entry*>(as_pointer(!given || holds(given) ? given : base_ + given.value));
}

// Only the hash tables tell.
size_t LoadedObject::symbol_count() const {
  if (const auto* const plain = table<uint32_t>(DT_HASH)) return plain[1];
  const auto* const header = table<uint32_t>(DT_GNU_HASH);
  if (header == nullptr || header[0] == 0) return 0;
  const uint32_t first_hashed = header[1];
  const std::span buckets(header + 4 + 2 * size_t{header[2]}, header[0]);
  const uint32_t* const chains = buckets.data() + buckets.size();
  uint32_t last = *std::ranges::max_element(buckets);
  if (last < first_hashed) return first_hashed;
  while ((chains[last - first_hashed] & 1) == 0) ++last;
  return last + 1;
}

void LoadedObject::for_each_definition(FunctionRef<void(std::string_view, const Elf64_Sym&, bool)> visit) const {
  constexpr uint16_t kOlderVersion = 0x8000;
  const auto* const names = table<char>(DT_STRTAB);
  const auto* const versions = table<uint16_t>(DT_VERSYM);
  const std::span symbols(table<Elf64_Sym>(DT_SYMTAB), symbol_count());
  for (size_t index = 0; index < symbols.size(); ++index) {
    const bool is_older = versions != nullptr && (versions[index] & kOlderVersion) != 0;
    if (symbols[index].st_shndx != SHN_UNDEF) visit(names + symbols[index].st_name, symbols[index], is_older);
  }
}

void LoadedObject::for_each_import(FunctionRef<void(std::string_view, Address)> visit) const {
  const auto* const names = table<char>(DT_STRTAB);
  const auto* const symbols = table<Elf64_Sym>(DT_SYMTAB);
  for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const Elf64_Rela& entry : std::span(table<Elf64_Rela>(start), dynamic_value(size) / sizeof(Elf64_Rela))) {
      if (const size_t symbol = ELF64_R_SYM(entry.r_info))
        visit(names + symbols[symbol].st_name, base_ + entry.r_offset);
    }
  }
}

int LoadedObject::protection_at(Address address) const {
  for (const Elf64_Phdr& segment : segments_) {
    const AddressRange range = range_of(segment);
    if (segment.p_type == PT_GNU_RELRO && address >= range.begin.page_floor() && address < range.end.page_floor())
      return PROT_READ;
  }
  const uint32_t flags = segment_holding(address)->p_flags;
  return PROT_READ | ((flags & PF_W) != 0 ? PROT_WRITE : 0) | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
}

bool LoadedObject::swap_word(Address slot, uint64_t expected, uint64_t value) const {
  // Its owner may have made it writable, and count on that.
  if (memory::LiveMemory::swap_word(slot, expected, value) || memory::LiveMemory::word_at(slot) != expected)
    return true;
  const int protection = protection_at(slot);
  void* const page = as_pointer(slot.page_floor());
  if (mprotect(page, kPageSize, protection | PROT_WRITE) != 0) return false;
  memory::LiveMemory::swap_word(slot, expected, value);
  mprotect(page, kPageSize, protection & ~PROT_WRITE);
  return true;
}

}  // namespace heapreel::preload
