#include "snapshot/native_release.h"

#include <sys/mman.h>

#include "memory/live_memory.h"
#include "snapshot/garbage/own_mappings.h"

namespace heapreel::snapshot {
namespace {

template <class Item>
AddressRange pages_of(std::span<Item> items) {
  const Address begin = Address::of(items.data());
  return {begin.page_floor(), (begin + items.size_bytes()).page_ceiling()};
}

AddressRange pages_holding(const auto& object) {
  return pages_of(std::span(&object, 1));
}

void release(AddressRange range) {
  if (!range.empty()) munmap(memory::as_pointer(range.begin), range.size());
}

}  // namespace

void release_native_memory(const ChildSetup& setup, AddressRange also_needed) {
  std::array kept = {also_needed,
                     setup.vm.heap.reserved(),
                     pages_holding(setup.vm.heap),
                     pages_holding(setup.shared),
                     pages_holding(setup.left_out),
                     pages_holding(setup.candidates),
                     pages_holding(setup.forked),
                     pages_holding(*setup.job.used),
                     pages_of(setup.candidates.words()),
                     pages_of(setup.forked.words()),
                     pages_of(setup.job.used->words()),
                     pages_of(setup.workspace)};
  std::ranges::sort(kept, {}, &AddressRange::begin);
  const Address stack = Address::of(&kept);

  setup.shared.messages().has_released_memory = true;
  Address end_of_file_data;
  for_each_own_mapping([&](const OwnMapping& mapping) {
    // A library's variables go on past the part that its file gives.
    const bool is_of_library = mapping.is_of_file || mapping.range.begin == end_of_file_data;
    end_of_file_data = mapping.is_of_file && mapping.is_private_data ? mapping.range.end : Address();
    if (!mapping.is_private_data || is_of_library || mapping.range.contains(stack)) return true;
    AddressRange rest = mapping.range;
    for (const AddressRange hole : kept) {
      if (!hole.overlaps(rest)) continue;
      release({rest.begin, hole.begin});
      rest.begin = hole.end;
    }
    release(rest);
    return true;
  });
}

}  // namespace heapreel::snapshot
