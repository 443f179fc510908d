#include "snapshot/loaded_libraries.h"

#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "format/records.h"
#include "memory/live_memory.h"

namespace heapreel::snapshot {
namespace {

constexpr int kMaxLibraries = 4096;

format::Bytes read_path(const memory::Memory& memory, Address name, std::span<char> buffer) {
  size_t size = 0;
  while (size < buffer.size() && (buffer[size] = memory.load_or_zero<char>(name + size)) != '\0') ++size;
  // The loader gives the executable no name.
  if (size == 0) size = std::max<ssize_t>(0, readlink("/proc/self/exe", buffer.data(), buffer.size()));
  return {buffer.data(), size};
}

format::Bytes read_build_id(const memory::Memory& memory, AddressRange notes, std::span<char> buffer) {
  const auto padded = [](uint64_t size) { return (size + 3) / 4 * 4; };
  for (Address note = notes.begin; note < notes.end;) {
    const auto header = memory.load<Elf64_Nhdr>(note);
    if (!header) break;
    const Address content = note + sizeof(Elf64_Nhdr) + padded(header->n_namesz);
    if (header->n_type == NT_GNU_BUILD_ID && header->n_descsz <= buffer.size() &&
        memory.read(content, buffer.data(), header->n_descsz)) {
      return {buffer.data(), header->n_descsz};
    }
    note = content + padded(header->n_descsz);
  }
  return {};
}

void write_library(const memory::Memory& memory, const link_map& object, format::RecordSink& sink) {
  format::Library library{.load_bias = Address(object.l_addr)};
  Address segments(getauxval(AT_PHDR));
  uint64_t count = getauxval(AT_PHNUM);
  if (object.l_prev != nullptr) {
    const auto header = memory.load<Elf64_Ehdr>(library.load_bias);
    if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) return;
    segments = library.load_bias + header->e_phoff;
    count = header->e_phnum;
  }

  std::array<char, PATH_MAX> path;
  std::array<char, 64> build_id;
  library.path = read_path(memory, Address::of(object.l_name), path);
  for (uint64_t index = 0; index < count; ++index) {
    const auto segment = memory.load_or_zero<Elf64_Phdr>(segments + index * sizeof(Elf64_Phdr));
    const Address begin = library.load_bias + segment.p_vaddr;
    const AddressRange range{begin, begin + segment.p_memsz};
    if (segment.p_type == PT_LOAD) library.range = {library.range.empty() ? begin : library.range.begin, range.end};
    if (segment.p_type == PT_NOTE && library.build_id.empty())
      library.build_id = read_build_id(memory, range, build_id);
  }
  if (!library.range.empty()) sink.put(library);
}

}  // namespace

void write_loaded_libraries(format::RecordSink& sink) {
  const memory::LiveMemory memory;
  Address next = Address::of(_r_debug.r_map);
  for (int count = 0; count < kMaxLibraries; ++count) {
    const auto object = memory.load<link_map>(next);
    if (!object) return;
    write_library(memory, *object, sink);
    next = Address::of(object->l_next);
  }
}

}  // namespace heapreel::snapshot
