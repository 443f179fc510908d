#pragma once

#include <algorithm>
#include <memory>

#include "analysis/objects/stack_frame.h"
#include "decoder/store_decoder.h"

namespace heapreel::analysis {

// The number in up to eight bytes at `place`, if `bytes`, which start at `start`, have them all.
inline std::optional<uint64_t> number_within(format::Bytes bytes, Address start, Address place, size_t size) {
  if (place < start || place - start + size > bytes.size()) return std::nullopt;
  uint64_t number = 0;
  std::memcpy(&number, bytes.data() + (place - start), size);
  return number;
}

// The object that a store hit.
struct WriteTarget {
  std::string class_name;  // For a static field, the class that declares it.
  std::string field;       // As in "balance", "[3]" or "(header)". Empty for padding.
  bool is_static = false;
  Address object;  // Where it is in the state of `epoch`. Null for a traced store to one that no state has.
  uint64_t epoch = 0;
};

struct JitAccount;

// What is known of the line that made a store.
enum class LineProof : uint8_t {
  kProved,
  kOneOfCandidates,
  kNone,  // It may be any line that was compiled into the innermost Java frame. A candidate is only a hint.
};

// One entry of the first-touch log, of a watch or of the trace, decoded.
struct LoggedWrite {
  uint64_t epoch = 0;
  uint64_t time_ns = 0;
  Address address;  // Of the store's first byte where the registers tell it, else where it faulted.
  uint32_t collections = 0;
  uint32_t thread_id = 0;
  std::string thread;
  Address pc;
  decoder::Store store;
  std::string old_bytes;  // What the store was about to overwrite, if all of that was logged.
  format::StackStatus stack_status{};
  LineProof line{};
  std::vector<StackFrame> frames;                 // Innermost first, so native ones lead.
  std::shared_ptr<const JitAccount> jit_account;  // For a store from compiled code: see line_proof.h.
  std::optional<AddressRange> window;  // Set for the collector's writes, which have no store and no Java frames.
  std::optional<WriteTarget> target;   // Left for WriteTargets to fill in.
  bool is_traced = false;              // Then it has no instruction.

  // The innermost that is no native method, or null.
  const StackFrame* java_frame() const {
    const auto runs_bytecode = [](const StackFrame& frame) {
      return frame.is_java && frame.tier != format::Tier::kNative;
    };
    const auto found = std::find_if(frames.begin(), frames.end(), runs_bytecode);
    return found != frames.end() ? &*found : nullptr;
  }

  // What it put in up to eight bytes at `place`, zero-extended, if that is known.
  std::optional<uint64_t> stored_at(Address place, size_t size) const {
    return store.value ? number_within(*store.value, address, place, size) : std::nullopt;
  }

  // What the store covers, or the pages that were opened for the collector.
  AddressRange range() const {
    return window.value_or(AddressRange{address, address + std::max<uint64_t>(store.width, 1)});
  }
};

}  // namespace heapreel::analysis
