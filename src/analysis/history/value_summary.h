#pragma once

#include "analysis/objects/path.h"
#include "analysis/objects/value_view.h"
#include "hotspot/objects/plain_values.h"

namespace heapreel::analysis {

// A value at one instant, with as much of its referent as a watch notes down. It needs no state to be understood.
struct ValueSummary {
  enum class Form : uint8_t { kOther, kString, kEnum, kBox };

  hotspot::Value value;
  uint32_t collections = 0;  // The time at which a reference's address was right.
  std::string type;          // The referent's class. Empty if there is none.
  Form form = Form::kOther;
  std::u16string text;
  bool cut = false;  // `text` is only the start.
  std::optional<uint64_t> array_length;
  hotspot::Value boxed;
  // No log has these, so they come from a state, and only for a referent that never changes.
  std::optional<hotspot::PlainValue> plain;
  std::shared_ptr<const ValueSummary> held;  // What an Optional holds: null, if it is empty.

  // From a WatchedValue record; nothing if `record` is empty. Throws DamageError.
  static std::optional<ValueSummary> decode(format::Bytes record, uint32_t collections);
  // Throws DamageError.
  static ValueSummary of(const format::WatchedValue& noted, uint32_t collections);
  // `state` must be part of a recording.
  static ValueSummary of(const State& state, hotspot::Value value);

  // Whether the referent is a holder or a plain value, and what it stood for is not known.
  bool lacks_contents() const;
  // Takes that from either state of the summary's epoch, if the referent is in one and never changes.
  void find_contents(const State* before, const State& now);

  // Whether the two are equal in all but a referent's address.
  bool resembles(const ValueSummary& other) const;
  // Whether it is an object that counts for more than what it holds, unlike a string, a box or an enum constant.
  bool has_identity() const { return !type.empty() && form == Form::kOther; }
  // Whether a slot of `state` surely has this value, whatever has moved since.
  bool is_held_in(const State& state, const hotspot::Slot& slot) const;
  ValueView view() const;

  // Whether too little of the text is known to order it against the literal.
  bool too_short_for(const Literal& literal) const;
  // As the compare() of path.h.
  std::optional<std::partial_ordering> compare(const Literal& literal) const;
};

}  // namespace heapreel::analysis
