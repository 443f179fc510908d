#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace heapreel {

inline constexpr uint64_t kPageSize = 4096;
inline constexpr uint64_t kWordSize = 8;

// An address in the observed process, which is usually not this one.
struct Address {
  uint64_t value = 0;

  constexpr Address() = default;
  constexpr explicit Address(uint64_t raw) : value(raw) {}
  static Address of(const void* pointer) { return Address(reinterpret_cast<uint64_t>(pointer)); }

  constexpr explicit operator bool() const { return value != 0; }
  constexpr auto operator<=>(const Address&) const = default;
  constexpr Address operator+(uint64_t bytes) const { return Address(value + bytes); }
  constexpr Address operator-(uint64_t bytes) const { return Address(value - bytes); }
  constexpr uint64_t operator-(Address other) const { return value - other.value; }
  constexpr Address& operator+=(uint64_t bytes) { return *this = *this + bytes; }

  constexpr Address page_floor() const { return Address(value & ~(kPageSize - 1)); }
  constexpr Address page_ceiling() const { return (*this + (kPageSize - 1)).page_floor(); }
  constexpr uint64_t page_offset() const { return value & (kPageSize - 1); }

  // For a small cache. Aligned addresses spread evenly.
  constexpr uint8_t hash_byte() const { return value * 0x9e3779b97f4a7c15 >> 56; }
};

// Half open.
struct AddressRange {
  Address begin;
  Address end;

  constexpr uint64_t size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  constexpr bool contains(Address address) const { return begin <= address && address < end; }
  constexpr bool overlaps(AddressRange other) const { return begin < other.end && other.begin < end; }
  constexpr bool operator==(const AddressRange&) const = default;
};

// As in "0x7f3a10020".
inline std::string to_string(Address address) {
  std::string digits;
  uint64_t rest = address.value;
  do {
    digits.insert(digits.begin(), "0123456789abcdef"[rest % 16]);
    rest /= 16;
  } while (rest != 0);
  return "0x" + digits;
}

}  // namespace heapreel

template <>
struct std::hash<heapreel::Address> {
  size_t operator()(heapreel::Address address) const noexcept { return address.value; }
};
