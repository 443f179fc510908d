#include "decoder/unwinder.h"

#include <dwarf.h>
#include <libunwind.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/error.h"

// libunwind exports this for remote unwinders, but declares it in no public header.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*, unw_proc_info_t*, int,
                                                  void*);

namespace heapreel::decoder {
namespace {

constexpr size_t kMaxFrames = 256;

// Told UNW_ENOINFO, libunwind would go on by guessing that rbp is a frame pointer.
constexpr int kStop = -UNW_EINVAL;

// Starts .eh_frame_hdr, in the one form that linkers write. A sorted table follows.
struct SearchTableHeader {
  uint8_t version;
  uint8_t frames_encoding;
  uint8_t count_encoding;
  uint8_t table_encoding;
  int32_t frames;
  uint32_t count;
};
constexpr size_t kSearchEntrySize = 8;

// The thread being unwound, as libunwind's callbacks see it.
struct Target {
  Address pc;
  const format::Registers& registers;
  format::Bytes stack;
  std::span<const MappedLibrary> libraries;
};

std::optional<unw_dyn_info_t> search_table_of(const MappedLibrary& library) {
  if (library.binary == nullptr) return std::nullopt;
  for (const Elf64_Phdr& segment : library.binary->segments()) {
    if (segment.p_type != PT_GNU_EH_FRAME) continue;
    const format::Bytes bytes = library.binary->loaded_bytes(segment.p_vaddr);
    if (bytes.size() < sizeof(SearchTableHeader)) break;
    const auto header = format::item_at<SearchTableHeader>(bytes, 0);
    if (header.version != 1 || header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        header.count_encoding != DW_EH_PE_udata4 || header.table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        header.count > (bytes.size() - sizeof header) / kSearchEntrySize) {
      break;
    }
    unw_dyn_info_t table{};
    table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
    table.start_ip = library.range.begin.value;
    table.end_ip = library.range.end.value;
    table.u.rti.segbase = library.load_bias.value + segment.p_vaddr;
    table.u.rti.table_data = table.u.rti.segbase + sizeof header;
    table.u.rti.table_len = header.count * kSearchEntrySize / sizeof(unw_word_t);
    return table;
  }
  return std::nullopt;
}

int find_procedure(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t* procedure, int need_rules, void* argument) {
  const MappedLibrary* library = library_at(static_cast<Target*>(argument)->libraries, Address(pc));
  std::optional<unw_dyn_info_t> table = library != nullptr ? search_table_of(*library) : std::nullopt;
  if (!table) return kStop;
  return UNW_OBJ(dwarf_search_unwind_table)(space, pc, &*table, procedure, need_rules, argument) < 0 ? kStop : 0;
}

int read_memory(unw_addr_space_t, unw_word_t raw_address, unw_word_t* word, int writing, void* argument) {
  if (writing != 0) return kStop;
  const Target& target = *static_cast<Target*>(argument);
  const Address address(raw_address);
  format::Bytes bytes;
  if (const uint64_t depth = address - Address(target.registers[format::kRsp]); depth < target.stack.size()) {
    bytes = target.stack.substr(depth);
    if (bytes.size() < sizeof *word) return kStop;
  } else if (const MappedLibrary* library = library_at(target.libraries, address); library && library->binary) {
    bytes = library->binary->loaded_bytes(address - library->load_bias);
  }
  if (bytes.empty()) return kStop;
  // libunwind reads whole words, even for the last bytes of a segment.
  *word = 0;
  std::memcpy(word, bytes.data(), std::min(bytes.size(), sizeof *word));
  return 0;
}

int read_register(unw_addr_space_t, unw_regnum_t number, unw_word_t* word, int writing, void* argument) {
  using namespace format;
  constexpr std::array kInDwarfOrder = {kRax, kRdx, kRcx, kRbx, kRsi, kRdi, kRbp, kRsp,
                                        kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15};
  if (writing != 0 || number < 0 || number > UNW_X86_64_RIP) return -UNW_EBADREG;
  const Target& target = *static_cast<Target*>(argument);
  *word = number == UNW_X86_64_RIP ? target.pc.value : target.registers[kInDwarfOrder[number]];
  return 0;
}

unw_addr_space_t create_space() {
  unw_accessors_t accessors{};
  accessors.find_proc_info = find_procedure;
  accessors.access_mem = read_memory;
  accessors.access_reg = read_register;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int { return -UNW_ENOINFO; };
  accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) { return kStop; };
  accessors.resume = [](unw_addr_space_t, unw_cursor_t*, void*) { return kStop; };
  return unw_create_addr_space(&accessors, 0);
}

}  // namespace

Unwinder::Unwinder() : space_(create_space()) {
  if (space_ == nullptr) throw Error("libunwind cannot unwind saved stacks: it was built for local use only");
  // Its cache is keyed by address, and another library may be there in the next epoch.
  unw_set_caching_policy(space_, UNW_CACHE_NONE);
}

Unwinder::~Unwinder() {
  unw_destroy_addr_space(space_);
}

std::vector<UnwoundFrame> Unwinder::unwind(Address pc, const format::Registers& registers, format::Bytes stack,
                                           std::span<const MappedLibrary> libraries) {
  std::vector<UnwoundFrame> frames = {{pc}};
  Target target{pc, registers, stack, libraries};
  unw_cursor_t cursor;
  if (unw_init_remote(&cursor, space_, &target) < 0) return frames;

  unw_word_t callee_sp = registers[format::kRsp];
  while (frames.size() < kMaxFrames && unw_step(&cursor) > 0) {
    unw_word_t caller_pc = 0;
    unw_word_t sp = 0;
    if (unw_get_reg(&cursor, UNW_REG_IP, &caller_pc) < 0 || unw_get_reg(&cursor, UNW_REG_SP, &sp) < 0) break;
    if (sp <= callee_sp || library_at(libraries, Address(caller_pc)) == nullptr) break;
    // A step across a signal's frame arrives at the interrupted instruction itself.
    frames.push_back({Address(caller_pc), unw_is_signal_frame(&cursor) <= 0});
    callee_sp = sp;
  }
  return frames;
}

const MappedLibrary* library_at(std::span<const MappedLibrary> libraries, Address address) {
  for (const MappedLibrary& library : libraries) {
    if (library.range.contains(address)) return &library;
  }
  return nullptr;
}

}  // namespace heapreel::decoder
