#include "hotspot/code/method_tables.h"

#include <algorithm>
#include <bit>

namespace heapreel::hotspot {

MethodTables::MethodTables(const VmStructs& vm) : vm_(vm), memory_(vm.memory()) {
  for (const char* name : {"MaxInlineSize", "C1MaxInlineSize"}) {
    largest_inlined_ = std::max<uint64_t>(largest_inlined_, memory_.load_or_zero<uint32_t>(vm.flag_address(name)));
  }
}

uint64_t MethodTables::flag_named(std::string_view name) const {
  const std::string ending(name);
  return vm_.get("ConstMethod::_has_" + ending + "|ConstMethodFlags::_misc_has_" + ending);
}

// The tables are packed backwards from the end of the method's body, each with its count after it.
MethodTables::Tables MethodTables::of(Address method) const {
  constexpr uint16_t kStatic = 0x8;
  const Address body = memory_.pointer(method + method_body_);
  const auto flags = memory_.load_or_zero<uint16_t>(body + body_flags_);
  Address end = body + memory_.load_or_zero<uint32_t>(body + body_words_) * kWordSize;
  end = end - std::popcount(flags & has_annotations_) * kWordSize - ((flags & has_generic_signature_) != 0 ? 2 : 0);
  const auto take_table = [&](uint64_t flag, uint64_t entry_size) {
    if ((flags & flag) == 0) return AddressRange{};
    const Address count = end - 2;
    end = count - memory_.load_or_zero<uint16_t>(count) * entry_size;
    return end > body ? AddressRange{end, count} : AddressRange{};
  };
  take_table(has_parameters_, 4);
  take_table(has_checked_exceptions_, 2);
  return {.handlers = take_table(has_handlers_, 8),
          .variables = take_table(has_variables_, sizeof(Variable)),
          .pool = memory_.pointer(body + body_pool_),
          .signature = memory_.load_or_zero<uint16_t>(body + body_signature_),
          .is_static = (memory_.load_or_zero<uint16_t>(method + access_flags_) & kStatic) != 0};
}

bool MethodTables::may_have_been_compiled(Address method) const {
  // Half of what it takes for the interpreter to first consult the compilers.
  constexpr uint32_t kFewCalls = 64;
  constexpr uint32_t kFewLoops = 512;
  if (!compiles_) return false;
  if (!interprets_ || memory_.pointer(method + profile_) || memory_.pointer(method + code_)) return true;
  const Address counters = memory_.pointer(method + counters_);
  const auto count_at = [&](uint64_t field) {
    return memory_.load_or_zero<uint32_t>(counters + field) >> count_shift_;
  };
  return counters && (count_at(calls_) >= kFewCalls || count_at(loops_) >= kFewLoops);
}

bool MethodTables::may_be_inlined_while_cold(Address method) const {
  return memory_.load_or_zero<uint16_t>(memory_.pointer(method + method_body_) + body_code_size_) <= largest_inlined_;
}

}  // namespace heapreel::hotspot
