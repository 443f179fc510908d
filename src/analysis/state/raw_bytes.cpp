#include "analysis/state/raw_bytes.h"

#include <fmt/core.h>

#include "analysis/state/core_state.h"
#include "analysis/state/open_state.h"
#include "analysis/state/state_operand.h"
#include "memory/epoch_memory.h"

namespace heapreel::analysis {

RawBytes read_raw_bytes(const std::string& operand, Address address, uint64_t length, const OpenOptions& options) {
  const auto read_from = [&](const memory::Memory& memory, FunctionRef<std::string(Address)> why_missing) {
    RawBytes result{address, std::string(length, '\0')};
    for (uint64_t done = 0; done < length;) {
      const Address next = address + done;
      const uint64_t part = std::min(length - done, kPageSize - next.page_offset());
      if (!memory.read(next, result.bytes.data() + done, part)) {
        Address missing = next;
        while (missing + 1 < next + part && memory.load<char>(missing)) missing += 1;
        throw Error("the bytes at " + to_string(missing) + " are missing from " + operand + ": " +
                    why_missing(missing));
      }
      done += part;
    }
    return result;
  };
  if (names_core(operand)) {
    const auto core = open_core(operand, options);
    return read_from(*core, [&](Address missing) {
      const auto* extent = core->extent_at(missing);
      return extent != nullptr ? core->describe_missing(*extent) : "the core has no mapping there";
    });
  }
  const auto [path, time] = StateOperand::split(operand);
  const format::Recording recording(path);
  memory::PageStore pages(recording);
  const memory::EpochMemory heap(pages, choose_epoch(recording, time, options));
  return read_from(heap, [&](Address missing) {
    return heap.version(missing.page_floor())
               ? fmt::format("they were {}; {}", memory::kLeftOutAsGarbage, memory::kHowToKeepGarbage)
               : "they were not in the used part of the heap";
  });
}

}  // namespace heapreel::analysis
