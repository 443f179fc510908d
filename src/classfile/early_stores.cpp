#include "classfile/early_stores.h"

#include <algorithm>

#include "classfile/stack_effect.h"

namespace heapreel::classfile {
namespace {

using FieldKey = std::pair<std::string_view, std::string_view>;

// In place of a store's bci: paths disagree, or the field was stored twice.
constexpr uint32_t kInDoubt = UINT32_MAX;

// What holds before an instruction.
struct FlowState {
  uint32_t depth = 0;
  // The slots that hold the uninitialised object on some path. Verified code uses one only if it does on all paths.
  std::set<uint32_t> this_on_stack;
  std::set<uint32_t> this_in_locals;
  std::map<FieldKey, uint32_t> early_store_of;

  bool operator==(const FlowState&) const = default;

  void merge(const FlowState& other) {
    if (depth != other.depth) malformed("paths meet with stacks of different depths");
    this_on_stack.insert(other.this_on_stack.begin(), other.this_on_stack.end());
    this_in_locals.insert(other.this_in_locals.begin(), other.this_in_locals.end());
    for (auto& [field, store] : early_store_of) {
      const auto theirs = other.early_store_of.find(field);
      if (theirs == other.early_store_of.end() || theirs->second != store) store = kInDoubt;
    }
    for (const auto& theirs : other.early_store_of) early_store_of.try_emplace(theirs.first, kInDoubt);
  }
};

// For dup to swap: which of the popped slots each pushed one copies, both counted from the deepest.
std::string_view copied_slots(uint8_t opcode) {
  constexpr std::string_view kShuffles[] = {"00", "101", "2012", "0101", "12012", "230123", "10"};
  return opcode >= kDup && opcode <= kSwap ? kShuffles[opcode - kDup] : "";
}

// Follows the uninitialised object along every path through a constructor.
class ConstructorFlow {
 public:
  ConstructorFlow(const ClassFile& file, const Code& code) : file_(file), code_(code) {
    reach(0, {.this_in_locals = {0}});
    while (!pending_.empty()) visit(Instruction(code.bytecodes, pending_.extract(pending_.begin()).value()));
  }

  ConstructorStores sort_stores() const {
    ConstructorStores stores;
    std::set<FieldKey> doubted;
    std::map<uint32_t, std::vector<uint32_t>> calls_after;
    for (const auto& [bci, state] : states_) {
      const Instruction instruction(code_.bytecodes, bci);
      if (!initialises_this(instruction, state)) continue;
      for (const auto& [field, store] : state.early_store_of) {
        if (store == kInDoubt || !can_log_after(instruction)) doubted.insert(field);
        calls_after[store].push_back(bci);
      }
    }
    for (const auto& [bci, state] : states_) {
      const Instruction instruction(code_.bytecodes, bci);
      if (instruction.opcode() != kPutfield) continue;
      if (!has_early_subroutine_ && !acts_on_this(instruction, state)) {
        stores.ordinary.insert(bci);
      } else if (has_early_subroutine_ || doubted.contains(field_of(instruction)) || !is_own_final(instruction)) {
        stores.early[bci] = std::nullopt;
      } else {
        stores.early[bci] = calls_after[bci];
      }
    }
    return stores;
  }

 private:
  void reach(int64_t bci, const FlowState& state) {
    if (bci < 0 || bci >= std::ssize(code_.bytecodes)) malformed("a path leaves the code");
    const auto [known, is_new] = states_.try_emplace(bci, state);
    if (!is_new) {
      const FlowState before = known->second;
      known->second.merge(state);
      if (known->second == before) return;
    }
    pending_.insert(bci);
  }

  void visit(const Instruction& instruction) {
    FlowState state = states_.at(instruction.bci());
    for (const Code::Handler& handler : code_.handlers) {
      if (handler.covers(instruction.bci())) reach(handler.target, {1, {}, state.this_in_locals, state.early_store_of});
    }
    const bool is_jsr = instruction.opcode() == kJsr || instruction.opcode() == kJsrW;
    if (is_jsr) {
      // What a subroutine does is not followed back to its caller.
      has_early_subroutine_ |= !state.this_in_locals.empty() || !state.this_on_stack.empty();
      reach(instruction.next(), state);
    }
    run(instruction, state);
    for (const Jump& jump : instruction.jumps()) reach(jump.target, state);
    if (instruction.falls_through() && !is_jsr) reach(instruction.next(), state);
  }

  void run(const Instruction& instruction, FlowState& state) {
    const StackEffect effect = stack_effect(instruction, file_.pool());
    if (effect.pops > state.depth) malformed("the stack runs out");
    const uint32_t base = state.depth - effect.pops;
    if (base + effect.pushes > code_.max_stack) malformed("the stack passes its maximum");

    if (initialises_this(instruction, state)) {
      state = {.depth = base + effect.pushes};
      return;
    }
    if (instruction.opcode() == kPutfield && acts_on_this(instruction, state)) {
      const auto [store, is_first] = state.early_store_of.try_emplace(field_of(instruction), instruction.bci());
      if (!is_first) store->second = kInDoubt;
    }

    std::set<uint32_t> pushed;
    const std::string_view copies = copied_slots(instruction.opcode());
    for (uint32_t slot = 0; slot < copies.size(); ++slot) {
      if (state.this_on_stack.contains(base + copies[slot] - '0')) pushed.insert(base + slot);
    }
    if (const std::optional<LocalAccess> access = instruction.local_access()) {
      if (access->is_store) {
        store_local(*access, state.this_on_stack.contains(base), state);
      } else if (state.this_in_locals.contains(access->local)) {
        pushed.insert(base);
      }
    }
    state.this_on_stack.erase(state.this_on_stack.lower_bound(base), state.this_on_stack.end());
    state.this_on_stack.merge(pushed);
    state.depth = base + effect.pushes;
  }

  void store_local(const LocalAccess& access, bool stores_this, FlowState& state) {
    // Once another local has a copy, a stack map may give up local 0 though it still holds the object.
    if (stores_this || (access.local == 0 && state.this_in_locals.contains(0))) may_leave_local_0_ = true;
    for (uint32_t slot = 0; slot < access.slots; ++slot) state.this_in_locals.erase(access.local + slot);
    if (stores_this) state.this_in_locals.insert(access.local);
  }

  bool acts_on_this(const Instruction& instruction, const FlowState& state) const {
    return state.this_on_stack.contains(state.depth - stack_effect(instruction, file_.pool()).pops);
  }

  bool initialises_this(const Instruction& instruction, const FlowState& state) const {
    return instruction.opcode() == kInvokespecial && acts_on_this(instruction, state) &&
           file_.pool().name_and_type(instruction.constant()).name == "<init>";
  }

  bool can_log_after(const Instruction& call) const {
    // After this(), the other constructor may have stored to the field again.
    if (may_leave_local_0_ || file_.pool().owner(call.constant()) == file_.name()) return false;
    // A handler of the call expects an uninitialised object, so it cannot cover code that follows the call.
    return std::none_of(code_.handlers.begin(), code_.handlers.end(),
                        [&](const Code::Handler& handler) { return handler.covers(call.bci()); });
  }

  FieldKey field_of(const Instruction& store) const {
    const FieldReference field = file_.pool().field(store.constant());
    return {field.name, field.descriptor};
  }

  // Any other field could be changed by a method that the superclass's constructor calls.
  bool is_own_final(const Instruction& store) const {
    const FieldReference field = file_.pool().field(store.constant());
    const std::vector<Member>& declared = file_.declared_fields();
    return field.owner == file_.name() && std::any_of(declared.begin(), declared.end(), [&](const Member& member) {
             return member.name == field.name && member.descriptor == field.descriptor &&
                    (member.flags & (Member::kFinalFlag | Member::kStaticFlag)) == Member::kFinalFlag;
           });
  }

  const ClassFile& file_;
  const Code& code_;
  std::map<uint32_t, FlowState> states_;  // By bci.
  std::set<uint32_t> pending_;
  bool may_leave_local_0_ = false;
  bool has_early_subroutine_ = false;
};

}  // namespace

ConstructorStores sort_constructor_stores(const ClassFile& file, const Code& code) {
  return ConstructorFlow(file, code).sort_stores();
}

}  // namespace heapreel::classfile
