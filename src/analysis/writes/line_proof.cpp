#include "analysis/writes/line_proof.h"

#include <algorithm>

#include "analysis/writes/inline_graph.h"
#include "hotspot/code/bytecodes.h"
#include "hotspot/objects/java_text.h"

namespace heapreel::analysis {
namespace {

using decoder::Atomicity;
using format::SiteKind;
using hotspot::Type;

// Tells which bytecodes could have become one instruction.
class SiteFilter {
 public:
  SiteFilter(const LoggedWrite& write, const JitAccount& account, const StoreFacts& facts)
      : write_(write), account_(account), facts_(facts) {}

  bool fits_place(const format::Site& site) const {
    const Atomicity atomicity = write_.store.atomicity;
    const bool is_plain = atomicity == Atomicity::kNone;
    const bool is_inline = is_plain && !account_.is_in_callee;
    switch (site.kind) {
      case SiteKind::kField:
      case SiteKind::kStatic:
        return is_inline && facts_.may_be_field && has_type_of(site) && is_the_field(site);
      case SiteKind::kElement:
        // C2 turns a loop that fills an array of numbers into a call.
        return facts_.may_be_element && has_type_of(site) &&
               (is_inline || (is_plain && !is_c1() && site.element < 0 && Type{site.type} != Type::kReference));
      case SiteKind::kAllocation:
        return is_inline && facts_.may_be_new && facts_.value.value_or(0) == 0;
      case SiteKind::kCopyToNew:
        return is_plain && facts_.may_be_new;
      case SiteKind::kLock:
      case SiteKind::kUnlock:
        return facts_.may_be_header && atomicity == Atomicity::kCompareAndSet && fits_lock(site.kind);
      case SiteKind::kUnsafePut:
        return is_inline && fits_unsafe(site);
      case SiteKind::kCompareAndSet:
        return atomicity == Atomicity::kCompareAndSet && fits_unsafe(site);
      case SiteKind::kAtomicAdd:
        return atomicity == Atomicity::kUpdate && fits_unsafe(site);
      case SiteKind::kExchange:
        return atomicity == Atomicity::kExchange && fits_unsafe(site);
      case SiteKind::kArrayCopy:
        return is_plain && facts_.may_be_element && (!facts_.type || has_type_of(site));
      case SiteKind::kArrayWrite:
        return is_plain && facts_.may_be_element && facts_.type != Type::kReference;
      default:
        return false;
    }
  }

  bool fits_operands(const format::Site& site) const {
    if (site.element >= 0 && facts_.element && static_cast<uint32_t>(site.element) != *facts_.element) return false;
    if (!facts_.value || !facts_.type || site.known == format::KnownValue::kUnknown) return true;
    if (site.known == format::KnownValue::kNotNull) return *facts_.value != 0;
    const unsigned bits = *facts_.type == Type::kBoolean ? 1 : 8 * size_of(*facts_.type, false);
    return (static_cast<uint64_t>(site.constant) ^ *facts_.value) << (64 - bits) == 0;
  }

  bool is_c1() const { return account_.described.front().tier == format::Tier::kC1; }

 private:
  // The JIT may join stores into a wider one, but never splits one.
  bool is_wide_enough(Type type) const { return write_.store.width == 0 || write_.store.width >= size_of(type, true); }

  bool has_type_of(const format::Site& site) const {
    const auto as_stored = [](Type type) { return type == Type::kBoolean ? Type::kByte : type; };
    if (site.type == 0) return true;
    return facts_.type ? as_stored(*facts_.type) == as_stored(Type{site.type}) : is_wide_enough(Type{site.type});
  }

  bool is_the_field(const format::Site& site) const {
    const auto displacement = static_cast<uint32_t>(write_.store.displacement);
    // C2 may work out the address first. Where it joins two fields of a new object, it names the lower one.
    const bool may_ignore_displacement = displacement == 0 && !is_c1();
    const uint32_t offset = facts_.field_offset.value_or(may_ignore_displacement ? site.field_offset : displacement);
    if (site.field_offset != 0 && site.field_offset != offset) return false;
    if (site.field_holder && facts_.field_holder) return site.field_holder == facts_.field_holder;
    const auto& names = facts_.field_names;
    return names.empty() || site.field_name.empty() ||
           std::count(names.begin(), names.end(), hotspot::utf8_from_modified_utf8(site.field_name)) != 0;
  }

  // Unsafe reads and writes numbers as any type that it likes.
  bool fits_unsafe(const format::Site& site) const {
    if (!facts_.may_be_field && !facts_.may_be_element) return false;
    if (site.type == 0) return true;
    const bool is_reference = Type{site.type} == Type::kReference;
    return is_wide_enough(Type{site.type}) && (!facts_.type || (*facts_.type == Type::kReference) == is_reference);
  }

  // A header that ends in 01 is unlocked.
  bool fits_lock(SiteKind kind) const {
    const bool was_unlocked = !write_.old_bytes.empty() && (write_.old_bytes.front() & 3) == 1;
    return (write_.store.width == 0 || write_.store.width == kWordSize) && (kind == SiteKind::kLock || !was_unlocked);
  }

  const LoggedWrite& write_;
  const JitAccount& account_;
  const StoreFacts& facts_;
};

// As much of a Site as a frame tells.
format::Site site_of(const StackFrame& frame, const JitAccount& account) {
  const uint8_t opcode = frame.bci < 0 ? 0 : frame.opcode;
  if (opcode == hotspot::kPutStatic || hotspot::puts_instance_field(opcode))
    return {.kind = SiteKind::kField, .field_holder = frame.field_holder, .field_offset = frame.field_offset};
  if (hotspot::stores_element(opcode))
    return {.kind = SiteKind::kElement, .type = static_cast<uint8_t>(hotspot::element_type(opcode))};
  if (hotspot::allocates(opcode)) return {.kind = SiteKind::kAllocation};
  if (opcode == hotspot::kMonitorEnter) return {.kind = SiteKind::kLock};
  if (opcode == hotspot::kMonitorExit) return {.kind = SiteKind::kUnlock};
  if (!frame.calls_intrinsic) return {};
  // At a call of Unsafe's, C1 describes only a compare-and-set, and the check of the receiver.
  return {.kind = account.is_in_callee ? SiteKind::kArrayCopy : SiteKind::kCompareAndSet};
}

InlineGraph::Sites sites_that(const InlineGraph::Sites& sites, const auto& fit) {
  InlineGraph::Sites fitting;
  std::copy_if(sites.begin(), sites.end(), std::back_inserter(fitting), [&](const auto* site) { return fit(*site); });
  return fitting;
}

// C1 compiles bytecodes in order and describes each store, with two exceptions: a store of Unsafe's, and one that a
// volatile store follows at once. Each of those gets the position of what comes next.
bool is_described_by_c1(const LoggedWrite& write, const JitAccount& account, const SiteFilter& filter,
                        const StoreFacts& facts) {
  const format::Site site = site_of(account.described.front(), account);
  if (!filter.is_c1() || !account.may_describe_it || !filter.fits_place(site)) return false;
  if (site.kind == SiteKind::kField) return !facts.may_be_volatile && write.store.displacement != 0;
  if (site.kind != SiteKind::kElement || !account.code) return true;
  return std::none_of(account.code->sites.begin(), account.code->sites.end(), [&](const format::Site& other) {
    return other.kind == SiteKind::kUnsafePut && filter.fits_place(other);
  });
}

struct Proof {
  std::vector<StackFrame> frames;
  bool depends_on_operands = false;
};

// Nothing tells what else was inlined, so the JIT's position is one candidate of an unknown number.
Proof prove_without_code(const JitAccount& account, const SiteFilter& filter) {
  StackFrame compiled = account.described.back();
  compiled.line = compiled.bci = -1;
  const StackFrame& described = account.described.front();
  if (account.may_describe_it && filter.fits_place(site_of(described, account))) compiled.candidates = {described};
  return {{std::move(compiled)}};
}

Proof prove_from_code(const JitAccount& account, const Compilation& code, const SiteFilter& filter) {
  const InlineGraph whole(code);
  const auto stretch = filter.is_c1() ? whole.between(account.earlier, account.described) : std::nullopt;
  Proof proof;
  for (const InlineGraph* graph : {stretch ? &*stretch : nullptr, &whole}) {
    if (graph == nullptr) continue;
    const auto by_place = sites_that(graph->sites(), [&](const auto& site) { return filter.fits_place(site); });
    proof.depends_on_operands |= std::any_of(by_place.begin(), by_place.end(), [](const format::Site* site) {
      return site->element >= 0 || site->known != format::KnownValue::kUnknown;
    });
    const auto fitting = sites_that(by_place, [&](const auto& site) { return filter.fits_operands(site); });
    if (fitting.empty() && graph != &whole) continue;
    proof.frames = graph->shared_stack(fitting);
    break;
  }

  const StackFrame& described = account.described.front();
  for (StackFrame& frame : proof.frames) {
    frame.tier = described.tier;
    for (StackFrame& candidate : frame.candidates) candidate.tier = described.tier;
  }
  // A method without sites is recorded without its name.
  if (proof.frames.back().method.empty()) proof.frames.back() = prove_without_code(account, filter).frames.back();
  // The JIT's own word is no proof, but it is the likeliest.
  std::vector<StackFrame>& candidates = proof.frames.front().candidates;
  std::stable_partition(candidates.begin(), candidates.end(), [&](const StackFrame& candidate) {
    return candidate.line == described.line && candidate.is_in_method_of(described);
  });
  return proof;
}

}  // namespace

StoreFacts StoreFacts::of_header() {
  return {.may_be_field = false, .may_be_element = false};
}

StoreFacts StoreFacts::of_slot(const hotspot::Slot& slot, std::optional<uint64_t> value) {
  const hotspot::FieldInfo* const field = slot.field;
  StoreFacts facts{.may_be_header = false,
                   .may_be_field = field != nullptr,
                   .may_be_element = field == nullptr,
                   .may_be_volatile = field != nullptr && field->is_volatile(),
                   .type = slot.type,
                   .value = value};
  if (field == nullptr) {
    facts.element = slot.index;
  } else {
    facts.field_offset = field->offset;
    facts.field_holder = field->declarer->klass;
    facts.field_names = {field->name};
  }
  return facts;
}

bool prove_line(LoggedWrite& write, const StoreFacts& facts) {
  if (!write.jit_account) return false;
  const JitAccount& account = *write.jit_account;
  const SiteFilter filter(write, account, facts);
  const bool is_described = is_described_by_c1(write, account, filter, facts);
  Proof proof = is_described   ? Proof{account.described}
                : account.code ? prove_from_code(account, *account.code, filter)
                               : prove_without_code(account, filter);

  const StackFrame& innermost = proof.frames.front();
  write.line = innermost.bci >= 0                              ? LineProof::kProved
               : account.code && !innermost.candidates.empty() ? LineProof::kOneOfCandidates
                                                               : LineProof::kNone;
  const auto first = write.frames.begin() + static_cast<ptrdiff_t>(account.first_frame);
  const auto outer = write.frames.erase(first, write.frames.end() - static_cast<ptrdiff_t>(account.outer_frames));
  write.frames.insert(outer, std::make_move_iterator(proof.frames.begin()),
                      std::make_move_iterator(proof.frames.end()));
  return proof.depends_on_operands;
}

}  // namespace heapreel::analysis
