#include "decoder/symbol_table.h"

#include <cxxabi.h>
#include <gelf.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace heapreel::decoder {
namespace {

// Less is plainer: "read" comes before "__read" and "__GI___libc_read".
auto obscurity(std::string_view name) {
  return std::tuple(name.find_first_not_of('_'), name.size(), name);
}

}  // namespace

SymbolTable::SymbolTable(std::span<const ElfFile* const> files) {
  for (const ElfFile* file : files) add_symbols_of(*file);
  std::sort(symbols_.begin(), symbols_.end(), [](const Symbol& left, const Symbol& right) {
    return left.address != right.address ? left.address < right.address : obscurity(right.name) < obscurity(left.name);
  });
}

void SymbolTable::add_symbols_of(const ElfFile& file) {
  Elf* elf = file.handle();
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym entry{};
    for (int index = 0; gelf_getsym(data, index, &entry) != nullptr; ++index) {
      const int type = GELF_ST_TYPE(entry.st_info);
      if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT) continue;
      if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) continue;
      const char* text = elf_strptr(elf, header.sh_link, entry.st_name);
      if (text == nullptr || *text == '\0') continue;
      const std::string_view name = text;
      symbols_.push_back({name.substr(0, name.find('@')), entry.st_value, entry.st_size});
    }
  }
}

const Symbol* SymbolTable::containing(uint64_t address) const {
  auto next = std::upper_bound(symbols_.begin(), symbols_.end(), address,
                               [](uint64_t wanted, const Symbol& symbol) { return wanted < symbol.address; });
  if (next == symbols_.begin()) return nullptr;
  const uint64_t start = (next - 1)->address;
  while (next != symbols_.begin() && (--next)->address == start) {
    if (address - start < next->size) return &*next;
  }
  return nullptr;
}

const Symbol* SymbolTable::named(std::string_view name) const {
  const Symbol* found = nullptr;
  for (const Symbol& symbol : symbols_) {
    if (symbol.name != name) continue;
    if (found != nullptr && found->address != symbol.address) return nullptr;
    found = &symbol;
  }
  return found;
}

std::string demangle(std::string_view name) {
  std::string text(name);
  // The demangler also takes types, and would turn a C function "f" into "float".
  if (!name.starts_with("_Z")) return text;
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr),
                                                          &std::free);
  if (plain) text = plain.get();
  return text;
}

}  // namespace heapreel::decoder
