#include "hotspot/stacks/frame_values.h"

namespace heapreel::hotspot {
namespace {

using format::ScalarValue;
using ValueKind = ScalarValue::Kind;

enum ValueCode : uint32_t { kLocation, kInt, kConstant, kLong, kDouble, kObject, kObjectId, kBox, kMarker, kMerge };
enum LocationType : uint32_t { kInvalid, kNormal, kReference, kIntInLong, kLongWord, kFloatInDouble, kDoubleWord };

constexpr uint32_t kMaxValues = 1 << 16;
// The compiler's own limits are 512 fields and 64 elements.
constexpr size_t kMaxScalarFields = 512;
constexpr int kMaxNesting = 16;

uint64_t reverse_bits(uint32_t bits) {
  uint32_t reversed = 0;
  for (int bit = 0; bit < 32; ++bit) reversed |= (bits >> bit & 1) << (31 - bit);
  return reversed;
}

void ignore_object(uint32_t /*id*/, Address /*mirror*/, std::span<const ScalarValue> /*fields*/) {}

}  // namespace

CompressedStream FrameValues::stream_at(uint32_t offset) const {
  return {vm_, code_.scope_data(frame_.blob) + offset};
}

ScalarValue FrameValues::place_of(uint32_t type, uint64_t place) const {
  if (type == kReference) return {ValueKind::kReferenceAt, place};
  if (type == code_.narrow_reference_type()) return {ValueKind::kNarrowReferenceAt, place};
  const bool has_bits = type == kNormal || type == kIntInLong || type == kLongWord || type == kDoubleWord;
  return has_bits ? ScalarValue{ValueKind::kBitsAt, place} : ScalarValue{};
}

FrameValues::Value FrameValues::read_location(uint32_t location) const {
  const uint32_t type = location & 15;
  const bool in_register = (location & 16) != 0;
  const uint64_t position = location >> 5;  // In halves of a word, for registers too.
  const uint64_t number = position / 2;
  const bool wide = type == kLongWord || type == kDoubleWord;

  // Across a call only rbp stays in a register.
  if (stack_ == Stack::kFrozen) {
    if (in_register && number != format::kRbp) return {{}, wide};
    return {place_of(type, in_register ? ScalarValue::kInSavedRbp : position * 4), wide};
  }
  std::optional<uint64_t> word;
  if (!in_register) {
    word = memory_.load<uint64_t>(frame_.sp + position * 4);
  } else if (number == format::kRbp) {
    word = frame_.fp.value;
  } else if (number < format::kFlags && frame_.saved_registers) {
    word = memory_.load<uint64_t>(frame_.saved_registers - number * kWordSize);
  }

  const uint64_t low_half = word.value_or(0) & 0xffffffff;
  if (!word) return {{}, wide};
  if (wide) return {{ValueKind::kBits, *word}, true};
  if (type == kNormal || type == kIntInLong) return {{ValueKind::kBits, low_half}};
  // A null that was decompressed without a check holds the heap's base.
  if (type == kReference) return {{ValueKind::kReference, *word == model_.layout().oop_base.value ? 0 : *word}};
  if (type != code_.narrow_reference_type()) return {};
  return {{ValueKind::kReference, model_.decompress(low_half).value}};
}

uint32_t FrameValues::read_object(CompressedStream& stream, const Visitors& visitors, int nesting) const {
  const uint32_t id = stream.number();
  // From JDK 22, and in Microsoft's builds of older ones, a boolean says whether it is a root of the frame's state.
  // Otherwise the class comes at once, as a constant, whose code is no boolean.
  if (stream.peek() < kConstant) stream.byte();
  const Address mirror(read_value(stream, visitors, nesting).scalar.value);
  std::array<ScalarValue, kMaxScalarFields> fields;
  size_t count = 0;
  for (uint32_t left = std::min(stream.number(), kMaxValues); left > 0 && stream.ok(); --left) {
    const Value field = read_value(stream, visitors, nesting);
    if (field.wide && count > 0) --count;
    if (count < fields.size()) fields[count++] = field.scalar;
  }
  if (stream.ok()) visitors.object(id, mirror, std::span(fields).first(count));
  return id;
}

ScalarValue FrameValues::read_merge(CompressedStream& stream, const Visitors& visitors, int nesting) const {
  const uint32_t id = stream.number();
  const ScalarValue selector = read_value(stream, visitors, nesting).scalar;
  ScalarValue selected = read_value(stream, visitors, nesting).scalar;
  const uint32_t count = std::min(stream.number(), kMaxValues);
  for (uint32_t index = 0; index < count && stream.ok(); ++index) {
    const ScalarValue candidate = read_value(stream, visitors, nesting).scalar;
    if (index == selector.value) selected = candidate;
  }
  if (selector.kind != ValueKind::kBits) selected = {};
  visitors.merge(id, selected);
  return selected;
}

FrameValues::Value FrameValues::read_value(CompressedStream& stream, const Visitors& visitors, int nesting) const {
  if (++nesting > kMaxNesting) stream.fail();
  if (!stream.ok()) return {};
  const auto half = [&] { return uint64_t{static_cast<uint32_t>(stream.signed_number())}; };
  switch (stream.number()) {
    case kLocation:
      return read_location(stream.number());
    case kInt:
      return {{ValueKind::kBits, half()}};
    case kConstant:
      return {{ValueKind::kReference, code_.constant_object(frame_.blob, stream.number()).value}};
    case kLong: {
      const uint64_t low = half();
      return {{ValueKind::kBits, half() << 32 | low}, true};
    }
    case kDouble: {
      const uint64_t high = reverse_bits(stream.number());
      return {{ValueKind::kBits, high << 32 | reverse_bits(stream.number())}, true};
    }
    case kObject:
    case kBox:
      return {{ValueKind::kScalarObject, read_object(stream, visitors, nesting)}};
    case kObjectId:
      return {{ValueKind::kScalarObject, stream.number()}};
    case kMarker:
      return {};
    case kMerge:
      return {read_merge(stream, visitors, nesting)};
    default:
      stream.fail();
      return {};
  }
}

void FrameValues::read_pool(const Visitors& visitors) const {
  if (frame_.point.objects == 0) return;
  CompressedStream stream = stream_at(frame_.point.objects);
  for (uint32_t left = std::min(stream.number(), kMaxValues); left > 0 && stream.ok(); --left) {
    read_value(stream, visitors, 0);
  }
}

void FrameValues::for_each_object(ObjectVisitor visit) const {
  read_pool({visit, [](uint32_t, ScalarValue) {}});
}

void FrameValues::for_each_value(ValueVisitor visit) const {
  const auto no_object = &ignore_object;
  const auto read_list = [&](uint32_t offset, bool numbered) {
    if (offset == 0) return;
    CompressedStream stream = stream_at(offset);
    const auto count = static_cast<int32_t>(std::min(stream.number(), kMaxValues));
    for (int32_t slot = 0; slot < count; ++slot) {
      const ScalarValue named = read_value(stream, {no_object, [](uint32_t, ScalarValue) {}}, 0).scalar;
      if (!stream.ok()) return;
      ScalarValue value = named;
      if (named.kind == ValueKind::kScalarObject) {
        read_pool({no_object, [&](uint32_t from, ScalarValue to) { value = from == named.value ? to : value; }});
      }
      visit(numbered ? slot : -1, value);
    }
  };
  read_list(frame_.scope.locals, true);
  read_list(frame_.scope.expressions, false);
}

}  // namespace heapreel::hotspot
