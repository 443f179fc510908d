#pragma once

// The x86-64 store instructions, by encoding, written down independently of the decoder's list of mnemonics.

#include <cstdint>
#include <vector>

namespace heapreel::test {

enum class Scheme : uint8_t { kLegacy, kVex, kEvex };
enum class FormKind : uint8_t { kPlain, kModify, kCompareAndSet, kX87, kMasked };

struct StoreEncoding {
  Scheme scheme = Scheme::kLegacy;
  int prefix = 0;  // 0, 0x66, 0xf3 or 0xf2.
  int map = 0;     // 0 for none, then 0f, 0f 38 and 0f 3a.
  int opcode = 0;
  int width = 0;
  bool wide = false;  // REX.W, or the same bit of VEX and EVEX.
  int length = 0;     // Of the vector: 16 << length bytes.
  int digit = -1;     // ModRM.reg, where it is a part of the opcode.
  int immediate_size = 0;
  FormKind kind = FormKind::kPlain;
  bool aligned = false;
  bool lockable = false;
  bool beyond_capstone4 = false;
};

// `byte_form` with each operand size. The wider ones have the next opcode.
inline void add_integer_sizes(std::vector<StoreEncoding>& all, StoreEncoding byte_form, bool immediate_grows = false) {
  for (const int width : {1, 2, 4, 8}) {
    StoreEncoding& form = all.emplace_back(byte_form);
    form.width = width;
    form.opcode += width > 1 ? 1 : 0;
    form.prefix = width == 2 ? 0x66 : 0;
    form.wide = width == 8;
    if (immediate_grows) form.immediate_size = width == 8 ? 4 : width;
  }
}

inline void add_integer_stores(std::vector<StoreEncoding>& all) {
  using enum FormKind;
  add_integer_sizes(all, {.opcode = 0x88});
  add_integer_sizes(all, {.opcode = 0xc6, .digit = 0}, true);
  add_integer_sizes(all, {.opcode = 0x86, .lockable = true});
  add_integer_sizes(all, {.map = 1, .opcode = 0xc0, .kind = kModify, .lockable = true});
  add_integer_sizes(all, {.map = 1, .opcode = 0xb0, .kind = kCompareAndSet, .lockable = true});
  for (int digit = 0; digit < 7; ++digit) {  // add, or, adc, sbb, and, sub, xor
    add_integer_sizes(all, {.opcode = digit * 8, .kind = kModify, .lockable = true});
    add_integer_sizes(all, {.opcode = 0x80, .digit = digit, .kind = kModify, .lockable = true}, true);
    add_integer_sizes(all, {.opcode = 0x82, .digit = digit, .immediate_size = 1, .kind = kModify, .lockable = true});
    all.erase(all.end() - 4);  // 0x82 itself is not valid in 64-bit code.
  }
  for (const int digit : {0, 1}) {  // inc, dec; not, neg
    add_integer_sizes(all, {.opcode = 0xfe, .digit = digit, .kind = kModify, .lockable = true});
    add_integer_sizes(all, {.opcode = 0xf6, .digit = digit + 2, .kind = kModify, .lockable = true});
  }
  for (const int digit : {4, 5, 7}) {  // shl, shr, sar
    add_integer_sizes(all, {.opcode = 0xc0, .digit = digit, .immediate_size = 1, .kind = kModify});
    add_integer_sizes(all, {.opcode = 0xd0, .digit = digit, .kind = kModify});
    add_integer_sizes(all, {.opcode = 0xd2, .digit = digit, .kind = kModify});
  }
  for (int opcode = 0x90; opcode < 0xa0; ++opcode) all.push_back({.map = 1, .opcode = opcode, .width = 1, .digit = 0});
  for (const bool wide : {false, true}) {
    all.push_back({.map = 1, .opcode = 0xc3, .width = wide ? 8 : 4, .wide = wide});
    all.push_back({.map = 1,
                   .opcode = 0xc7,
                   .width = wide ? 16 : 8,
                   .wide = wide,
                   .digit = 1,
                   .kind = kCompareAndSet,
                   .aligned = true,
                   .lockable = true});
  }
  // Not every compiler can ask for movbe itself, which came no later than AVX2.
  if (__builtin_cpu_supports("avx2")) {
    add_integer_sizes(all, {.map = 2, .opcode = 0xf0});
    all.erase(all.end() - 4);  // It has no byte form.
  }
}

inline void add_x87_stores(std::vector<StoreEncoding>& all) {
  const auto add = [&](int opcode, int width, std::initializer_list<int> digits) {
    for (const int digit : digits) {
      all.push_back({.opcode = opcode, .width = width, .digit = digit, .kind = FormKind::kX87});
    }
  };
  add(0xd9, 4, {2, 3});
  add(0xdd, 8, {1, 2, 3});
  add(0xdb, 4, {1, 2, 3});
  add(0xdb, 10, {7});
  add(0xdf, 2, {1, 2, 3});
  add(0xdf, 8, {7});
}

inline void add_vector_stores(std::vector<StoreEncoding>& all, Scheme scheme) {
  const bool evex = scheme == Scheme::kEvex;
  const auto add = [&](int prefix, int map, int opcode, int width, bool wide, int length = 0) -> StoreEncoding& {
    return all.emplace_back(StoreEncoding{scheme, prefix, map, opcode, width, wide, length, -1, map == 3 ? 1 : 0});
  };
  for (int length = 0; length <= static_cast<int>(scheme); ++length) {
    const int size = 16 << length;
    for (const int prefix : {0, 0x66}) {
      for (const int opcode : {0x11, 0x29, 0x2b}) {
        add(prefix, 1, opcode, size, evex && prefix != 0, length).aligned = opcode != 0x11;
      }
    }
    add(0x66, 1, 0xe7, size, false, length).aligned = true;
    for (const bool wide : {false, true}) {
      if (wide && !evex) continue;
      add(0x66, 1, 0x7f, size, wide, length).aligned = true;
      add(0xf3, 1, 0x7f, size, wide, length);
      if (evex) {
        add(0xf2, 1, 0x7f, size, wide, length);
        add(0xf2, 1, 0x7f, size, wide, length).kind = FormKind::kMasked;
      }
      for (const int opcode : {0x19, 0x39}) {
        if (length >= 1) add(0x66, 3, opcode, 16, wide, length).beyond_capstone4 = evex;
        if (length == 2) add(0x66, 3, opcode + 2, 32, wide, length).beyond_capstone4 = true;
      }
    }
    if (scheme == Scheme::kVex) add(0x66, 2, 0x2e, size, false, length).kind = FormKind::kMasked;
  }
  const size_t first_partial = all.size();
  add(0xf3, 1, 0x11, 4, false);
  add(0xf2, 1, 0x11, 8, evex);
  add(0x66, 1, 0x7e, 4, false);
  add(0x66, 1, 0x7e, 8, true);
  add(0x66, 1, 0xd6, 8, evex);
  for (const int opcode : {0x13, 0x17}) {
    add(0, 1, opcode, 8, false);
    add(0x66, 1, opcode, 8, evex);
  }
  add(0x66, 3, 0x14, 1, false);
  add(0x66, 3, 0x15, 2, false);
  add(0x66, 3, 0x16, 4, false);
  add(0x66, 3, 0x16, 8, true);
  add(0x66, 3, 0x17, 4, false);
  for (size_t index = first_partial + 4; index < all.size(); ++index) all[index].beyond_capstone4 = evex;
}

// Those that this CPU has.
inline std::vector<StoreEncoding> store_encodings() {
  std::vector<StoreEncoding> all;
  add_integer_stores(all);
  add_x87_stores(all);
  if (__builtin_cpu_supports("sse4.1")) add_vector_stores(all, Scheme::kLegacy);
  if (__builtin_cpu_supports("avx2")) add_vector_stores(all, Scheme::kVex);
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    add_vector_stores(all, Scheme::kEvex);
  }
  return all;
}

}  // namespace heapreel::test
