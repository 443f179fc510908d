#include "hotspot/code/store_origin.h"

#include <algorithm>

namespace heapreel::hotspot {
namespace {

using StoreKind = StoreShape::Kind;

constexpr int32_t kMethodEnd = 1 << 16;
// Past these a callee is taken to do anything.
constexpr size_t kMaxCallDepth = 8;
constexpr int kMaxCalleeBytes = 8192;
constexpr int kMaxTracedMethods = 32;

bool is_unsafe_store(const format::Frame& callee, StoreKind kind) {
  const format::Bytes name = callee.method;
  switch (kind) {
    case StoreKind::kPlain:
      return name.starts_with("put") || name == "allocateInstance" || name == "allocateUninitializedArray0";
    case StoreKind::kCompareAndSet:
      return name.starts_with("compareAnd") || name.starts_with("weakCompareAnd");
    case StoreKind::kAdd:
      return name.starts_with("getAndAdd");
    case StoreKind::kExchange:
      return name.starts_with("getAndSet");
    case StoreKind::kInCallee:
      return name.starts_with("copyMemory") || name.starts_with("setMemory");
  }
  return false;
}

bool intrinsic_stores(const format::Frame& callee, StoreKind kind) {
  if (callee.class_name.ends_with("/Unsafe")) return is_unsafe_store(callee, kind);
  if (kind != StoreKind::kPlain && kind != StoreKind::kInCallee) return false;
  return callee.signature.find('[') != format::Bytes::npos || callee.method == "arraycopy" ||
         callee.method == "clone" || callee.method == "newArray";
}

}  // namespace

class StoreOrigins::Search {
 public:
  Search(const StoreOrigins& owner, const Blob& blob, StoreShape shape, Effort effort)
      : owner_(owner),
        blob_(blob),
        shape_(shape),
        methods_to_trace_(effort == Effort::kSearch ? kMaxTracedMethods : 0) {}

  std::optional<InlineChain> run(DebugPoint described) {
    after_ = chain_at(described);
    const CodePosition site = after_.innermost();
    const bool at_call = site.bci >= 0 && is_call(reader_of(site.method).opcode(site.bci));
    // At a call of Unsafe's, C1 describes only a compare-and-set and the check of the receiver.
    const bool is_own =
        !is_c1_ || !at_call || shape_.kind == StoreKind::kCompareAndSet || shape_.kind == StoreKind::kInCallee;
    const bool holds = site.bci >= 0 && is_own && makes_store(site) && !code().is_after_call(blob_, described);
    if (holds && (is_c1_ || !at_call)) return std::nullopt;
    if (!holds && methods_to_trace_ == 0) return chain_at({});

    if (described.scope == 0) described.pc_offset = INT32_MAX;
    const DebugPoint previous = code().point_before(blob_, described).value_or(DebugPoint());
    before_ = chain_at(previous);
    before_is_over_ = previous.scope != 0 && code().is_after_call(blob_, previous);
    const size_t level = first_difference();
    if (is_c1_ || holds) search_between(level, holds);
    if (holds) note(after_);
    if (found_.size == 0) search_around(level);
    if (found_.size == 0) return chain_at({});
    return holds && std::ranges::equal(found_.all(), after_.all()) ? std::nullopt : std::optional(found_);
  }

 private:
  const Metadata& metadata() const { return owner_.metadata_; }
  const CodeCache& code() const { return owner_.code_; }
  BytecodeReader reader_of(Address method) const {
    return {owner_.memory_, metadata().bytecodes(method).value_or(AddressRange())};
  }

  // Just the compiled method, if the point says no more.
  InlineChain chain_at(const DebugPoint& point) const {
    const InlineChain chain = InlineChain::at(code(), blob_, point);
    return chain.size > 0 ? chain : InlineChain{{{{code().method(blob_)}}}, 1};
  }

  // The level of the innermost inlined method that has both descriptions.
  size_t first_difference() const {
    size_t level = 0;
    while (level + 1 < std::min(before_.size, after_.size) && before_.levels[level] == after_.levels[level] &&
           before_.levels[level + 1].method == after_.levels[level + 1].method) {
      ++level;
    }
    return level;
  }

  int32_t end_at(size_t level) const { return after_.levels[level].bci < 0 ? kMethodEnd : after_.levels[level].bci; }

  // Whether the bytecode can make a store of this shape by itself, or as an intrinsic.
  bool makes_store(CodePosition site) const {
    const uint8_t opcode = reader_of(site.method).opcode(site.bci);
    // C2 turns a loop that fills an array into a call.
    if (stores_element(opcode)) return shape_.kind == StoreKind::kPlain || shape_.kind == StoreKind::kInCallee;
    if (opcode == kPutStatic || puts_instance_field(opcode)) {
      const auto offset = static_cast<int32_t>(metadata().field_offset_at(site.method, site.bci));
      return shape_.kind == StoreKind::kPlain &&
             (offset == 0 || shape_.displacement == 0 || offset == shape_.displacement);
    }
    const Address callee = metadata().callee_at(site.method, site.bci);
    if (!metadata().is_intrinsic(callee)) return false;
    std::array<char, 256> buffer;
    NameBuffer names(buffer);
    return intrinsic_stores(metadata().describe(callee, -1, names), shape_.kind);
  }

  // What a VarHandle or a method handle does on the way to its store is only checks.
  bool serves_handle(Address method) const {
    std::array<char, 32> buffer;
    NameBuffer names(buffer);
    return metadata().describe(method, -1, names).class_name.starts_with("java/lang/invoke/");
  }

  // C1 keeps the bytecodes of a block in order, and C2 can take a description only from what comes straight before.
  void search_between(size_t level, bool holds) {
    // The innermost bytecode may be only begun, unless it is a call that has returned.
    const auto begin_at = [&](size_t inner) {
      return before_.levels[inner].bci + (inner + 1 < before_.size || before_is_over_ ? 1 : 0);
    };
    const int32_t first = before_.levels[level].bci;
    const int32_t last = end_at(level);
    const BytecodeReader reader = reader_of(after_.levels[level].method);
    const auto scan_before_store = [&](size_t inner, int32_t begin) {
      if (!holds || !serves_handle(after_.levels[inner].method)) scan(after_, inner, begin, end_at(inner));
    };
    if (first <= last && !reader.has_jump_into(first, last)) {
      for (size_t inner = level + 1; inner < before_.size; ++inner) scan(before_, inner, begin_at(inner), kMethodEnd);
      scan_before_store(level, begin_at(level));
    } else if (holds) {
      scan_before_store(level, reader.block_start(last));
    } else {
      return;
    }
    for (size_t inner = level + 1; inner < after_.size; ++inner) scan_before_store(inner, 0);
  }

  // The code's order tells nothing here, so this takes the loop or else the method that has both descriptions.
  void search_around(size_t level) {
    const auto [first, last] = std::minmax({before_.levels[level].bci, end_at(level)});
    if (const auto loop = reader_of(after_.levels[level].method).loop_around(first, last))
      scan(after_, level, loop->first, loop->second);
    for (size_t outer = level + 1; found_.size == 0 && outer-- > 0;) scan(after_, outer, 0, kMethodEnd);
  }

  // Looks at the bytecodes from `begin` up to `end` of the method at that level of `chain`.
  void scan(const InlineChain& chain, size_t level, int32_t begin, int32_t end) {
    here_ = chain;
    here_.size = level + 1;
    deepest_ = std::min(here_.size + kMaxCallDepth, InlineChain::kCapacity);
    scan_innermost(begin, end, Presence::kDescribed);
  }

  // What speaks for a method's being inlined where it is scanned.
  enum class Presence { kDescribed, kPossible, kUnlikely };

  void scan_innermost(int32_t begin, int32_t end, Presence presence) {
    CodePosition& site = here_.innermost();
    const BytecodeReader reader = reader_of(site.method);
    std::optional<CallTraces> traces;
    for (site.bci = 0; site.bci < std::min(end, reader.size()); site.bci = reader.next(site.bci)) {
      if (site.bci < begin) continue;
      if (makes_store(site)) {
        note(here_);
      } else if (is_call(reader.opcode(site.bci))) {
        if (!traces && presence == Presence::kDescribed)
          traces = methods_to_trace_-- > 0 ? CallTraces(code(), blob_, here_, reader) : CallTraces();
        scan_call(traces ? traces->at(site.bci) : CallTraces::Trace(), presence);
      }
    }
  }

  void scan_call(const CallTraces::Trace& trace, Presence caller) {
    if (trace.is_real_call && !trace.inlined) return;
    const CodePosition call = here_.innermost();
    // Throwable's constructor leaves descriptions wherever it is compiled in.
    if (!trace.inlined && !trace.is_described && reader_of(call.method).builds_exception(call.bci)) return;
    const Address callee = trace.inlined ? trace.inlined : metadata().callee_at(call.method, call.bci);
    const BytecodeReader reader = reader_of(callee);
    callee_bytes_ += reader.size();
    if (!callee || trace.inlines_several || here_.size == deepest_ || callee_bytes_ > kMaxCalleeBytes) {
      if (caller != Presence::kUnlikely) note(here_);
      return;
    }
    // A branch leaves a description unless it is folded, so a method that left none was probably never reached.
    const Presence presence = trace.inlined || trace.is_described                   ? Presence::kDescribed
                              : caller == Presence::kUnlikely || reader.has_jumps() ? Presence::kUnlikely
                                                                                    : Presence::kPossible;
    here_.levels[here_.size++] = {callee};
    scan_innermost(0, kMethodEnd, presence);
    --here_.size;
  }

  // Narrows the answer to what it has in common with one more candidate.
  void note(const InlineChain& candidate) {
    if (found_.size == 0) found_ = candidate;
    found_.size = std::min(found_.size, candidate.size);
    for (size_t level = 0; level < found_.size; ++level) {
      CodePosition& own = found_.levels[level];
      const CodePosition other = candidate.levels[level];
      if (own == other) continue;
      found_.size = own.method == other.method ? level + 1 : level;
      if (metadata().line_at(own.method, own.bci) != metadata().line_at(other.method, other.bci)) own.bci = -1;
    }
  }

  const StoreOrigins& owner_;
  const Blob blob_;
  const StoreShape shape_;
  const bool is_c1_ = code().tier(blob_) == format::Tier::kC1;
  InlineChain before_;
  InlineChain after_;
  bool before_is_over_ = false;

  InlineChain here_;
  size_t deepest_ = 0;
  int methods_to_trace_;
  int callee_bytes_ = 0;
  InlineChain found_;
};

std::optional<InlineChain> StoreOrigins::correct(const Blob& blob, const DebugPoint& described, StoreShape shape,
                                                 Effort effort) const {
  return Search(*this, blob, shape, effort).run(described);
}

}  // namespace heapreel::hotspot
