#pragma once

#include <optional>
#include <string_view>

#include "base/word_bitmap.h"

namespace heapreel::memory {

// For messages about bytes for which is_left_out() holds.
inline constexpr std::string_view kLeftOutAsGarbage = "left out as garbage";
inline constexpr std::string_view kHowToKeepGarbage = "marks keep it, and so does recording with --exact";

// The memory of the observed process: live, at an epoch of a recording, or in a core file.
// Bytes that were not saved are missing, never zero.
class Memory {
 public:
  virtual ~Memory() = default;

  // False if any of the bytes is missing; `out` is then unspecified.
  virtual bool read(Address address, void* out, size_t size) const = 0;

  // A state may lack garbage, as whole objects. This gives the first address in `range` that is not in such a stretch,
  // or else the range's end.
  virtual Address skip_left_out(AddressRange range) const { return range.begin; }
  bool is_left_out(Address address) const { return skip_left_out({address, address + 1}) != address; }
  // A whole page, with 0 for each word that is left out. False if any other is missing.
  virtual bool read_page(Address page, void* out, PageMask& left_out) const {
    left_out = {};
    return read(page, out, kPageSize);
  }

  template <class T>
  std::optional<T> load(Address address) const {
    T value{};
    return read(address, &value, sizeof value) ? std::optional(value) : std::nullopt;
  }

  // For chasing the VM's own structures, where missing and null both end the chase.
  template <class T>
  T load_or_zero(Address address) const {
    return load<T>(address).value_or(T{});
  }

  Address pointer(Address address) const { return load_or_zero<Address>(address); }
};

}  // namespace heapreel::memory
