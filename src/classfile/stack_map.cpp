#include "classfile/stack_map.h"

namespace heapreel::classfile {
namespace {

// The kinds of frame. Those below kFirstReservedFrame hold their distance from the frame before in the kind itself.
constexpr uint8_t kOneItemFrame = 64;
constexpr uint8_t kFirstReservedFrame = 128;
constexpr uint8_t kFarOneItemFrame = 247;
constexpr uint8_t kFarSameFrame = 251;  // Those just below drop locals, and those just above add some.
constexpr uint8_t kFullFrame = 255;

// The kinds of type that have an operand.
constexpr uint8_t kObjectType = 7;
constexpr uint8_t kUninitializedType = 8;

void copy_types(uint32_t count, Cursor& in, const CodeLayout& layout, std::string& out) {
  for (; count > 0; --count) {
    const uint8_t type = in.u1();
    put_u1(out, type);
    if (type == kObjectType) out += in.take(2);
    if (type == kUninitializedType) put_u2(out, layout.moved(in.u2()));
    if (type > kUninitializedType) malformed("a stack map has a type of unknown kind");
  }
}

void copy_counted_types(Cursor& in, const CodeLayout& layout, std::string& out) {
  const uint16_t count = in.u2();
  put_u2(out, count);
  copy_types(count, in, layout, out);
}

void put_frame_start(uint8_t far_kind, uint32_t distance, std::string& out) {
  if (distance < kOneItemFrame && (far_kind == kFarSameFrame || far_kind == kFarOneItemFrame)) {
    put_u1(out, far_kind == kFarSameFrame ? distance : kOneItemFrame + distance);
  } else {
    put_u1(out, far_kind);
    put_u2(out, distance);
  }
}

// Returns how many of the first are objects.
uint32_t skip_types(uint32_t count, Cursor& in) {
  constexpr uint8_t kUninitializedThisType = 6;
  uint32_t objects = 0;
  for (uint32_t index = 0; index < count; ++index) {
    const uint8_t type = in.u1();
    if (type >= kObjectType) in.u2();
    if (objects == index && (type == kObjectType || type == kUninitializedThisType)) ++objects;
  }
  return objects;
}

}  // namespace

bool keeps_locals(std::string_view body, uint32_t arguments, uint32_t wanted) {
  Cursor in(body);
  int64_t locals = arguments;
  for (uint32_t left = in.u2(); left > 0; --left) {
    const uint8_t kind = in.u1();
    if (kind >= kFirstReservedFrame) in.u2();
    if (kind == kFullFrame) {
      locals = in.u2();
      if (skip_types(locals, in) < wanted) return false;
      skip_types(in.u2(), in);
    } else if (kind > kFarOneItemFrame) {
      locals += kind - kFarSameFrame;
      skip_types(std::max(kind - kFarSameFrame, 0), in);
    } else if (kind >= kOneItemFrame) {
      skip_types(1, in);
    }
    if (locals < wanted) return false;
  }
  return true;
}

std::string moved_stack_map(std::string_view body, const CodeLayout& layout) {
  Cursor in(body);
  std::string out;
  const uint16_t frames = in.u2();
  put_u2(out, frames);
  // A distance counts from the byte after the frame before.
  uint32_t old_base = 0;
  uint32_t new_base = 0;
  for (uint32_t frame = 0; frame < frames; ++frame) {
    uint8_t kind = in.u1();
    if (kind >= kFirstReservedFrame && kind < kFarOneItemFrame) malformed("a stack map has a frame of unknown kind");
    const uint32_t bci = old_base + (kind < kFirstReservedFrame ? kind % kOneItemFrame : in.u2());
    if (kind < kFirstReservedFrame) kind = kind < kOneItemFrame ? kFarSameFrame : kFarOneItemFrame;
    put_frame_start(kind, layout.moved(bci) - new_base, out);
    old_base = bci + 1;
    new_base = layout.moved(bci) + 1;

    if (kind == kFullFrame) {
      copy_counted_types(in, layout, out);  // The locals.
      copy_counted_types(in, layout, out);  // The stack.
    } else if (kind == kFarOneItemFrame) {
      copy_types(1, in, layout, out);
    } else if (kind > kFarSameFrame) {
      copy_types(kind - kFarSameFrame, in, layout, out);
    }
  }
  if (!in.at_end()) malformed("a stack map goes on after its end");
  return out;
}

}  // namespace heapreel::classfile
