#include "hotspot/code/metadata.h"

#include <bit>

#include "hotspot/code/bytecodes.h"
#include "hotspot/compressed_stream.h"

namespace heapreel::hotspot {

format::Bytes Metadata::symbol(Address symbol, NameBuffer& names) const {
  const std::span<char> text = names.take(memory_.load_or_zero<uint16_t>(symbol + symbol_length_));
  return memory_.read(symbol + symbol_text_, text.data(), text.size()) ? format::as_bytes(text) : format::Bytes();
}

bool Metadata::symbol_equals(Address symbol, format::Bytes text) const {
  if (memory_.load<uint16_t>(symbol + symbol_length_) != text.size()) return false;
  std::array<char, 128> piece;
  for (Address at = symbol + symbol_text_; !text.empty(); at += piece.size()) {
    const size_t size = std::min(text.size(), piece.size());
    if (!memory_.read(at, piece.data(), size) || !text.starts_with({piece.data(), size})) return false;
    text.remove_prefix(size);
  }
  return true;
}

Address Metadata::pool_symbol(Address pool, uint32_t index) const {
  if (index == 0) return {};
  return memory_.pointer(pool + pool_size_ + index * kWordSize);
}

std::optional<AddressRange> Metadata::bytecodes(Address method) const {
  const Address method_body = body(method);
  const Address holder = memory_.pointer(memory_.pointer(method_body + body_pool_) + pool_holder_);
  // A redefined class's old methods keep their old pool, so this cannot ask for the very same one.
  if (!holder || memory_.pointer(class_pool(holder) + pool_holder_) != holder) return std::nullopt;
  const Address begin = method_body + body_size_;
  return AddressRange{begin, begin + memory_.load_or_zero<uint16_t>(method_body + body_code_size_)};
}

bool Metadata::is_replaced(Address method) const {
  const Address pool = memory_.pointer(body(method) + body_pool_);
  return pool != class_pool(memory_.pointer(pool + pool_holder_));
}

Address Metadata::method_name(Address method) const {
  const Address method_body = body(method);
  return pool_symbol(memory_.pointer(method_body + body_pool_),
                     memory_.load_or_zero<uint16_t>(method_body + body_name_));
}

uint32_t Metadata::max_locals(Address method) const {
  return memory_.load_or_zero<uint16_t>(body(method) + body_max_locals_);
}

uint64_t Metadata::fingerprint(Address method) const {
  const Address method_body = body(method);
  return method_body.value ^ std::rotl(memory_.pointer(method_body + body_pool_).value, 29);
}

int32_t Metadata::line_at(Address method, int32_t bci) const {
  const Address method_body = body(method);
  if (bci < 0 || (memory_.load_or_zero<uint16_t>(method_body + body_flags_) & has_line_table_) == 0) return -1;
  const auto code_size = memory_.load_or_zero<uint16_t>(method_body + body_code_size_);
  CompressedStream table(vm_, method_body + body_size_ + code_size);

  constexpr uint8_t kLongForm = 0xff;
  constexpr int kMaxEntries = 1 << 16;
  int64_t start = 0;
  int64_t line = 0;
  int64_t best_start = -1;
  int64_t best_line = -1;
  for (int entries = 0; entries < kMaxEntries; ++entries) {
    const uint8_t step = table.byte();
    if (step == 0) break;
    start += step == kLongForm ? table.signed_number() : step >> 3;
    line += step == kLongForm ? table.signed_number() : step & 7;
    if (start == bci) return static_cast<int32_t>(line);
    if (start < bci && start >= best_start) {
      best_start = start;
      best_line = line;
    }
  }
  return static_cast<int32_t>(best_line);
}

Address Metadata::cache_of(Address method) const {
  return memory_.pointer(memory_.pointer(body(method) + body_pool_) + pool_cache_);
}

uint16_t Metadata::operand_at(Address method, int32_t bci) const {
  return memory_.load_or_zero<uint16_t>(body(method) + body_size_ + bci + 1);
}

// Where the field's class is, followed by its offset.
Address Metadata::resolved_field(Address method, int32_t bci) const {
  const Address cache = cache_of(method);
  const Address table = cache_fields_ ? memory_.pointer(cache + *cache_fields_) : cache + cache_size_;
  return table + kWordSize + operand_at(method, bci) * field_entry_size_;
}

uint32_t Metadata::field_offset_at(Address method, int32_t bci) const {
  return memory_.load_or_zero<uint32_t>(resolved_field(method, bci) + kWordSize);
}

Address Metadata::callee_at(Address method, int32_t bci) const {
  const auto opcode = memory_.load_or_zero<uint8_t>(body(method) + body_size_ + bci);
  if (!calls_virtual(opcode) && !calls_fixed_method(opcode)) return {};
  constexpr uint64_t kLowestMapping = 1 << 16;
  // In the older table the second word holds a fixed method, and the third a final one or else a small index.
  const Address first = cache_methods_ != 0
                            ? memory_.pointer(cache_of(method) + cache_methods_) + kWordSize
                            : cache_of(method) + cache_size_ + (calls_virtual(opcode) ? 2 : 1) * kWordSize;
  const Address callee = memory_.pointer(first + operand_at(method, bci) * method_entry_size_);
  return callee.value >= kLowestMapping && bytecodes(callee) ? callee : Address();
}

bool Metadata::is_intrinsic(Address method) const {
  const auto id = method ? memory_.load_or_zero<uint16_t>(method + intrinsic_) : 0;
  return (id & vm_.release().classes.intrinsic_id_mask) != 0;
}

format::Frame Metadata::describe(Address method, int32_t bci, NameBuffer& names) const {
  const Address method_body = body(method);
  const Address pool = memory_.pointer(method_body + body_pool_);
  const Address holder = memory_.pointer(pool + pool_holder_);
  const auto text_indexed_at = [&](Address index, Address indexed_pool) {
    return symbol(pool_symbol(indexed_pool, memory_.load_or_zero<uint16_t>(index)), names);
  };
  // In order of importance, in case `names` runs out.
  format::Frame frame{.line = line_at(method, bci), .bci = bci};
  frame.class_name = symbol(class_name(holder), names);
  frame.method = text_indexed_at(method_body + body_name_, pool);
  frame.source_file = pool_source_file_ ? text_indexed_at(pool + *pool_source_file_, pool)
                                        : text_indexed_at(holder + klass_source_file_, class_pool(holder));
  frame.signature = text_indexed_at(method_body + body_signature_, pool);
  if (bci < 0) return frame;

  frame.opcode = memory_.load_or_zero<uint8_t>(method_body + body_size_ + bci);
  if (frame.opcode == kPutStatic || puts_instance_field(frame.opcode)) {
    frame.field_holder = field_holder_at(method, bci);
    frame.field_offset = field_offset_at(method, bci);
  }
  frame.calls_intrinsic = is_intrinsic(callee_at(method, bci));
  return frame;
}

}  // namespace heapreel::hotspot
