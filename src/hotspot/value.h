#pragma once

#include <bit>
#include <optional>

#include "base/address.h"

namespace heapreel::hotspot {

// Numbered as HotSpot's BasicType.
enum class Type : uint8_t { kBoolean = 4, kChar, kFloat, kDouble, kByte, kShort, kInt, kLong, kReference };

// What a field or an element holds.
struct Value {
  Type type = Type::kReference;
  uint64_t bits = 0;  // A primitive's bytes, zero-extended, or a reference's full address.

  static Value of(Address object) { return {Type::kReference, object.value}; }
  // As a store of these bits leaves a slot of that type.
  static Value narrowed(Type type, uint64_t bits) {
    const unsigned width = type == Type::kBoolean     ? 1
                           : type == Type::kReference ? 64
                                                      : 8U << (static_cast<unsigned>(type) & 3);
    return {type, bits & UINT64_MAX >> (64 - width)};
  }
  bool operator==(const Value&) const = default;

  bool is_reference() const { return type == Type::kReference; }
  bool is_floating() const { return type == Type::kFloat || type == Type::kDouble; }
  Address address() const { return Address(bits); }

  int64_t integer() const {
    if (type == Type::kByte) return static_cast<int8_t>(bits);
    if (type == Type::kShort) return static_cast<int16_t>(bits);
    return type == Type::kInt ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
  }

  double floating() const {
    return type == Type::kFloat ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  }
};

inline uint32_t size_of(Type type, bool compressed_oops) {
  if (type == Type::kReference) return compressed_oops ? 4 : 8;
  return 1U << (static_cast<unsigned>(type) & 3);
}

inline std::optional<Type> type_of_signature(std::string_view signature) {
  constexpr std::string_view kLetters = "ZCFDBSIJL";
  if (signature.empty()) return std::nullopt;
  const size_t position = kLetters.find(signature.front() == '[' ? 'L' : signature.front());
  if (position == std::string_view::npos) return std::nullopt;
  return static_cast<Type>(static_cast<size_t>(Type::kBoolean) + position);
}

// What a local slot holds it as.
inline Type widened(Type type) {
  const bool is_narrow = type == Type::kBoolean || type == Type::kChar || type == Type::kByte || type == Type::kShort;
  return is_narrow ? Type::kInt : type;
}

// As in "int"; "Object" for a reference.
inline const char* name_of(Type type) {
  constexpr const char* kNames[] = {"boolean", "char", "float", "double", "byte", "short", "int", "long", "Object"};
  return kNames[static_cast<int>(type) - static_cast<int>(Type::kBoolean)];
}

}  // namespace heapreel::hotspot
