#include "hotspot/store_origin.h"

#include <algorithm>

#include "hotspot/bytecode_reader.h"

namespace heapreel::hotspot {
namespace {

using Kind = StoreShape::Kind;

constexpr int32_t kMethodEnd = 1 << 16;
// Past these a callee is taken to do anything.
constexpr int kMaxCallDepth = 6;
constexpr int kMaxCalleeBytes = 4096;

// How sure it is that a bytecode makes stores of the shape in question.
enum class Suspicion { kNone, kUnknownCallee, kStores };

bool is_unsafe_store(const format::Frame& callee, Kind kind) {
  const format::Bytes name = callee.method;
  switch (kind) {
    case Kind::kPlain:
      return name.starts_with("put") || name == "allocateInstance" || name == "allocateUninitializedArray0";
    case Kind::kCompareAndSet:
      return name.starts_with("compareAnd") || name.starts_with("weakCompareAnd");
    case Kind::kAdd:
      return name.starts_with("getAndAdd");
    case Kind::kExchange:
      return name.starts_with("getAndSet");
    case Kind::kInCallee:
      return name.starts_with("copyMemory") || name.starts_with("setMemory");
  }
  return false;
}

bool intrinsic_stores(const format::Frame& callee, Kind kind) {
  if (callee.class_name.ends_with("/Unsafe")) return is_unsafe_store(callee, kind);
  if (kind != Kind::kPlain && kind != Kind::kInCallee) return false;
  return callee.signature.find('[') != format::Bytes::npos || callee.method == "arraycopy" ||
         callee.method == "clone" || callee.method == "newArray";
}

}  // namespace

class StoreOrigins::Search {
 public:
  Search(const StoreOrigins& owner, const Blob& blob, StoreShape shape) : owner_(owner), blob_(blob), shape_(shape) {}

  std::optional<InlineChain> run(DebugPoint described) {
    const InlineChain whole_method = {{{{owner_.code_.method(blob_)}}}, 1};
    if (described.scope == 0) {
      described.pc_offset = INT32_MAX;
      after_ = whole_method;
    }
    if (!read_chain(described, after_)) return std::nullopt;
    const CodePosition site = after_.all().back();
    after_is_over_ = described.scope != 0 && owner_.code_.is_after_call(blob_, described);
    holds_ = !after_is_over_ && site.bci >= 0 && suspicion_of(site) == Suspicion::kStores && is_described(site);
    if (holds_ && (is_c1_ || !is_call(reader_of(site.method).opcode(site.bci)))) return std::nullopt;

    const auto previous = owner_.code_.point_before(blob_, described);
    if (!previous || !read_chain(*previous, before_)) before_ = whole_method;
    before_is_over_ = previous && owner_.code_.is_after_call(blob_, *previous);
    size_t level = 0;
    while (level + 1 < std::min(before_.size, after_.size) && before_.levels[level] == after_.levels[level] &&
           before_.levels[level + 1].method == after_.levels[level + 1].method) {
      ++level;
    }
    search_between(level);
    for (size_t outer = level + 1; found_.size == 0 && outer-- > 0;) scan(after_, outer, 0, kMethodEnd);
    if (found_.size == 0) found_ = whole_method;
    return std::ranges::equal(found_.all(), after_.all()) && holds_ ? std::nullopt : std::optional(found_);
  }

 private:
  const Metadata& metadata() const { return owner_.metadata_; }
  BytecodeReader reader_of(Address method) const {
    return {owner_.memory_, metadata().bytecodes(method).value_or(AddressRange())};
  }

  bool read_chain(const DebugPoint& point, InlineChain& chain) const {
    for (uint32_t offset = point.scope; offset != 0;) {
      const auto scope = owner_.code_.scope(blob_, offset);
      if (!scope || chain.size + kMaxCallDepth == chain.levels.size()) return false;
      chain.levels[chain.size++] = {scope->method, scope->bci};
      offset = scope->caller;
    }
    std::reverse(chain.levels.begin(), chain.levels.begin() + chain.size);
    return chain.size > 0;
  }

  // At a call of Unsafe's, C1 describes only a compare-and-set and the check of the receiver.
  bool is_described(CodePosition site) const {
    return !is_c1_ || !is_call(reader_of(site.method).opcode(site.bci)) || shape_.kind == Kind::kCompareAndSet ||
           shape_.kind == Kind::kInCallee;
  }

  // Goes by the bytecode alone: a callee's body is for the caller to search.
  Suspicion suspicion_of(CodePosition site) const {
    const uint8_t opcode = reader_of(site.method).opcode(site.bci);
    const auto stores_if = [](bool stores) { return stores ? Suspicion::kStores : Suspicion::kNone; };
    // C2 turns a loop that fills an array into a call.
    if (stores_element(opcode)) return stores_if(shape_.kind == Kind::kPlain || shape_.kind == Kind::kInCallee);
    if (opcode == kPutStatic || puts_instance_field(opcode)) {
      const auto offset = static_cast<int32_t>(metadata().field_offset_at(site.method, site.bci));
      return stores_if(shape_.kind == Kind::kPlain &&
                       (offset == 0 || shape_.displacement == 0 || offset == shape_.displacement));
    }
    if (!is_call(opcode)) return Suspicion::kNone;
    const Address callee = metadata().callee_at(site.method, site.bci);
    if (!callee) return Suspicion::kUnknownCallee;
    if (!metadata().is_intrinsic(callee)) return Suspicion::kNone;
    std::array<char, 256> buffer;
    NameBuffer names(buffer);
    return stores_if(intrinsic_stores(metadata().describe(callee, -1, names), shape_.kind));
  }

  // `level` is the first at which the two descriptions differ.
  void search_between(size_t level) {
    const int32_t first = before_.levels[level].bci;
    const int32_t last = after_.levels[level].bci < 0 ? kMethodEnd : after_.levels[level].bci;
    const BytecodeReader reader = reader_of(after_.levels[level].method);
    if (first > last || reader.has_jump_into(first, last)) {
      // The compiler has put them in another order. Only what comes straight before can have lost its description.
      if (!holds_) return scan(after_, level, 0, kMethodEnd);
      scan(after_, level, reader.block_start(last), last);
    } else {
      for (size_t inner = level + 1; inner < before_.size; ++inner)
        scan(before_, inner, first_after(inner), kMethodEnd);
      scan(after_, level, first_after(level), end_before(level));
    }
    for (size_t inner = level + 1; inner < after_.size; ++inner) scan(after_, inner, 0, end_before(inner));
    if (holds_) note(after_, after_.size);
  }

  // The innermost bytecode may be only begun, unless it is a call that has returned.
  int32_t first_after(size_t level) const {
    return before_.levels[level].bci + (level + 1 < before_.size || before_is_over_ ? 1 : 0);
  }

  // C2 may describe code that follows an inlined call as that call.
  int32_t end_before(size_t level) const {
    const int32_t bci = after_.levels[level].bci;
    return bci < 0 ? kMethodEnd : bci + (level + 1 < after_.size || after_is_over_ || is_c1_ || holds_ ? 0 : 1);
  }

  // Looks at the bytecodes from `begin` up to `end` of the method at that level of `chain`.
  void scan(const InlineChain& chain, size_t level, int32_t begin, int32_t end) {
    here_ = chain;
    here_.size = described_levels_ = level + 1;
    scan_innermost(begin, end);
  }

  void scan_innermost(int32_t begin, int32_t end) {
    CodePosition& site = here_.levels[here_.size - 1];
    const BytecodeReader reader = reader_of(site.method);
    for (site.bci = 0; site.bci < std::min(end, reader.size()); site.bci = reader.next(site.bci)) {
      if (site.bci < begin) continue;
      Suspicion suspicion = suspicion_of(site);
      if (suspicion == Suspicion::kNone && is_call(reader.opcode(site.bci))) suspicion = scan_callee(site);
      if (suspicion != Suspicion::kNone) note(here_, suspicion == Suspicion::kStores ? here_.size : described_levels_);
    }
  }

  Suspicion scan_callee(CodePosition call) {
    const Address callee = metadata().callee_at(call.method, call.bci);
    callee_bytes_ += reader_of(callee).size();
    if (here_.size == described_levels_ + kMaxCallDepth || callee_bytes_ > kMaxCalleeBytes)
      return Suspicion::kUnknownCallee;
    here_.levels[here_.size++] = {callee};
    scan_innermost(0, kMethodEnd);
    --here_.size;
    return Suspicion::kNone;
  }

  // Narrows the answer to what it has in common with the first `size` levels of one more candidate.
  void note(const InlineChain& candidate, size_t size) {
    if (found_.size == 0) {
      found_ = candidate;
      found_.size = size;
    }
    found_.size = std::min(found_.size, size);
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
  const bool is_c1_ = owner_.code_.tier(blob_) == format::Tier::kC1;
  InlineChain before_;
  InlineChain after_;
  bool before_is_over_ = false;
  bool after_is_over_ = false;
  bool holds_ = false;  // The bytecode that the store is described as could have made it.

  InlineChain here_;
  size_t described_levels_ = 0;  // Those of `here_` that are known to be inlined.
  int callee_bytes_ = 0;
  InlineChain found_;
};

std::optional<InlineChain> StoreOrigins::correct(const Blob& blob, const DebugPoint& described,
                                                 StoreShape shape) const {
  return Search(*this, blob, shape).run(described);
}

}  // namespace heapreel::hotspot
