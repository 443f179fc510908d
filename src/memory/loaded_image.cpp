#include "memory/loaded_image.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

#include <algorithm>
#include <cstring>

#include "memory/elf_handle.h"

namespace heapreel::memory {
namespace {

// These bound the work on a corrupt image.
constexpr uint64_t kMaxDynamicEntries = 4096;
constexpr uint32_t kMaxChainLength = 1 << 16;

struct DynamicTables {
  Address symbols;
  Address names;
  Address gnu_hash;
  Address hash;
};

DynamicTables find_tables(const LoadedImage& image, const Memory& memory) {
  DynamicTables tables;
  const uint64_t count = std::min(image.dynamic_section.size() / sizeof(Elf64_Dyn), kMaxDynamicEntries);
  for (uint64_t index = 0; index < count; ++index) {
    const auto entry = memory.load_or_zero<Elf64_Dyn>(image.dynamic_section.begin + index * sizeof(Elf64_Dyn));
    if (entry.d_tag == DT_NULL) break;
    // glibc relocates these entries in place, and musl does not.
    const Address value(entry.d_un.d_ptr);
    const Address table = image.range.contains(value) ? value : image.load_bias + value.value;
    if (entry.d_tag == DT_SYMTAB) tables.symbols = table;
    if (entry.d_tag == DT_STRTAB) tables.names = table;
    if (entry.d_tag == DT_GNU_HASH) tables.gnu_hash = table;
    if (entry.d_tag == DT_HASH) tables.hash = table;
  }
  return tables;
}

}  // namespace

std::optional<LoadedImage> LoadedImage::parse(std::string first_page, Address start) {
  Elf64_Ehdr header{};
  if (first_page.size() < sizeof header || !first_page.starts_with(ELFMAG)) return std::nullopt;
  // Section headers are not loaded.
  std::memcpy(&header, first_page.data(), sizeof header);
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  std::memcpy(first_page.data(), &header, sizeof header);
  const ElfHandle elf = open_elf(first_page);
  if (!elf || header.e_ident[EI_CLASS] != ELFCLASS64) return std::nullopt;

  LoadedImage image;
  GElf_Phdr segment{};
  for (int index = 0; index < header.e_phnum && gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD && !image.range.begin) {
      image.range.begin = start;
      image.load_bias = start - Address(segment.p_vaddr).page_floor().value;
    }
    const AddressRange loaded{image.load_bias + segment.p_vaddr, image.load_bias + segment.p_vaddr + segment.p_memsz};
    if (segment.p_type == PT_LOAD) image.range.end = std::max(image.range.end, loaded.end);
    if (segment.p_type == PT_DYNAMIC) image.dynamic_section = loaded;
  }
  if (image.range.empty()) return std::nullopt;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_elf_gnu_build_id(elf.get(), &id); size > 0) {
    image.build_id.assign(static_cast<const char*>(id), size);
  }
  return image;
}

Address LoadedImage::exported_symbol(const Memory& memory, std::string_view name) const {
  const DynamicTables tables = find_tables(*this, memory);
  const std::string wanted(name);
  const auto word = [&](Address table, uint64_t index) { return memory.load_or_zero<uint32_t>(table + index * 4); };
  const auto address_if_named = [&](uint32_t index) {
    const auto symbol = memory.load_or_zero<Elf64_Sym>(tables.symbols + index * sizeof(Elf64_Sym));
    std::string text(wanted.size() + 1, '\0');
    const bool named = symbol.st_shndx != SHN_UNDEF &&
                       memory.read(tables.names + symbol.st_name, text.data(), text.size()) && text == wanted + '\0';
    return named ? load_bias + symbol.st_value : Address();
  };

  if (const uint32_t buckets = tables.gnu_hash ? word(tables.gnu_hash, 0) : 0; buckets != 0) {
    const Address bucket_table = tables.gnu_hash + 16 + word(tables.gnu_hash, 2) * kWordSize;
    const Address chains = bucket_table + uint64_t{buckets} * 4 - uint64_t{word(tables.gnu_hash, 1)} * 4;
    const uint32_t first = word(bucket_table, elf_gnu_hash(wanted.c_str()) % buckets);
    for (uint32_t index = first; first != 0 && index - first < kMaxChainLength; ++index) {
      if (const Address found = address_if_named(index)) return found;
      if ((word(chains, index) & 1) != 0) break;
    }
  } else if (const uint32_t old_buckets = tables.hash ? word(tables.hash, 0) : 0; old_buckets != 0) {
    uint32_t index = word(tables.hash, 2 + elf_hash(wanted.c_str()) % old_buckets);
    for (uint32_t steps = 0; index != 0 && steps < kMaxChainLength; ++steps) {
      if (const Address found = address_if_named(index)) return found;
      index = word(tables.hash, uint64_t{2} + old_buckets + index);
    }
  }
  return {};
}

}  // namespace heapreel::memory
