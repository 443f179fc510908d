#include "hotspot/code/constant_pool.h"

#include "hotspot/code/bytecodes.h"

namespace heapreel::hotspot {
namespace {

// Those of the class file.
enum PoolTag : uint8_t {
  kIntegerTag = 3,
  kFloatTag = 4,
  kLongTag = 5,
  kDoubleTag = 6,
  kFieldTag = 9,
  kMethodTag = 10,
  kInterfaceMethodTag = 11,
};

}  // namespace

Address ConstantPools::pool_of(Address method) const {
  return memory_.pointer(memory_.pointer(method + method_body_) + body_pool_);
}

ConstantPools::Member ConstantPools::name_of(Address method) const {
  const Address body = memory_.pointer(method + method_body_);
  const Address pool = memory_.pointer(body + body_pool_);
  return {metadata_.pool_symbol(pool, memory_.load_or_zero<uint16_t>(body + body_name_)),
          metadata_.pool_symbol(pool, memory_.load_or_zero<uint16_t>(body + body_signature_))};
}

ConstantPools::Member ConstantPools::member_at(Address pool, const BytecodeReader& code, int32_t bci) const {
  const bool is_method = is_call(code.byte(bci));
  const OperandTable& table = is_method ? methods_ : fields_;
  const Address cache = memory_.pointer(pool + pool_cache_);
  const Address entries = table.array ? memory_.pointer(cache + *table.array) + kWordSize : cache + cache_size_;
  // The VM has rewritten the operand, in the CPU's byte order.
  const uint32_t operand = code.byte(bci + 1) | code.byte(bci + 2) << 8;
  const auto index = memory_.load_or_zero<uint16_t>(entries + operand * table.entry_size + table.pool_index);

  const auto tag = memory_.load_or_zero<uint8_t>(memory_.pointer(pool + pool_tags_) + first_tag_ + index);
  if (is_method ? tag != kMethodTag && tag != kInterfaceMethodTag : tag != kFieldTag) return {};
  const auto name_and_type = memory_.load_or_zero<uint32_t>(entry(pool, index)) >> 16;
  const auto halves = memory_.load_or_zero<uint32_t>(entry(pool, name_and_type));
  return {metadata_.pool_symbol(pool, halves & 0xffff), metadata_.pool_symbol(pool, halves >> 16)};
}

std::optional<int64_t> ConstantPools::number(Address pool, uint16_t index) const {
  const auto tag = memory_.load_or_zero<uint8_t>(memory_.pointer(pool + pool_tags_) + first_tag_ + index);
  if (tag == kIntegerTag || tag == kFloatTag) return memory_.load<int32_t>(entry(pool, index));
  if (tag == kLongTag || tag == kDoubleTag) return memory_.load<int64_t>(entry(pool, index));
  return std::nullopt;
}

}  // namespace heapreel::hotspot
