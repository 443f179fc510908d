#pragma once

// The JDK's objects that stand for one value: holders such as Optional, and plain values such as BigDecimal.

#include "hotspot/objects/object_reader.h"

namespace heapreel::hotspot {

// Holders within holders are opened this deep, since one can hold itself.
inline constexpr int kMaxHolderNesting = 4;

struct Held {
  std::optional<Value> value;  // Nothing in an empty Optional.
  std::optional<Slot> slot;    // In the holder. An adder has none, and an AtomicBoolean's is an int.
  bool is_mutable = false;
};

// What an Optional, an atomic or an adder holds. Nothing for other objects, and for a subclass with fields of its own.
std::optional<Held> unwrap(const ObjectReader& reader, const Object& holder);

struct PlainValue {
  enum class Form : uint8_t {
    kNumber,  // A BigInteger or a BigDecimal.
    kText,    // A StringBuilder or a StringBuffer.
    kToken,   // A UUID, a Date or a value of java.time.
  };

  Form form{};
  // As toString() gives it, but a Date's is its Instant's. It rests on no field that the object fills in lazily.
  std::string text;
  bool is_cut = false;
  bool is_mutable = false;
};

// Nothing for other objects, for subclasses, and where the fields make no such value. A builder's text is cut at
// `max_length` UTF-16 units.
std::optional<PlainValue> plain_value(const ObjectReader& reader, const Object& object, size_t max_length = SIZE_MAX);

// Whether a holder or a value of a mutable kind is there, such as an atomic, a builder or a Date.
bool can_change_in_place(const ObjectReader& reader, Address address);

// The first `max_length` units of a StringBuilder or a StringBuffer.
std::optional<std::u16string> builder_units(const ObjectReader& reader, const Object& builder, size_t max_length);

}  // namespace heapreel::hotspot
