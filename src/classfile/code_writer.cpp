#include "classfile/code_writer.h"

#include "classfile/stack_map.h"

namespace heapreel::classfile {
namespace {

// In older files the JVM does not read a stack map, which may then hold anything.
constexpr uint16_t kFirstVersionWithStackMaps = 50;

std::string moved_lines(std::string_view body, const CodeLayout& layout) {
  Cursor in(body);
  std::string out(in.take(2));
  while (!in.at_end()) {
    put_u2(out, layout.moved_loosely(in.u2()));
    out += in.take(2);  // The line.
  }
  return out;
}

std::string moved_variables(std::string_view body, const CodeLayout& layout) {
  Cursor in(body);
  std::string out(in.take(2));
  while (!in.at_end()) {
    const uint32_t start = in.u2();
    const uint32_t end = start + in.u2();
    put_u2(out, layout.moved_loosely(start));
    put_u2(out, layout.moved_loosely(end) - layout.moved_loosely(start));
    out += in.take(6);  // The name, the type and the local.
  }
  return out;
}

std::optional<std::string> moved_attribute(const Code::Attribute& attribute, const CodeLayout& layout,
                                           uint16_t major_version) {
  if (attribute.name == "LineNumberTable") return moved_lines(attribute.body, layout);
  if (attribute.name == "LocalVariableTable" || attribute.name == "LocalVariableTypeTable") {
    return moved_variables(attribute.body, layout);
  }
  if (attribute.name == "StackMapTable" && major_version >= kFirstVersionWithStackMaps) {
    return moved_stack_map(attribute.body, layout);
  }
  return std::nullopt;
}

}  // namespace

WrittenCode write_code(const Code& code, const CodeLayout& layout, FrameGrowth growth, uint16_t major_version) {
  if (layout.size() > kMaxU2) return {.refusal = "pass the limit of 65535 bytes"};
  if (code.max_stack + growth.stack > kMaxU2) return {.refusal = "pass the limit of 65535 slots of stack"};
  if (code.max_locals + growth.locals > kMaxU2) return {.refusal = "pass the limit of 65535 locals"};
  // A wider conditional jump is two jumps, and would need a stack map frame of its own.
  const std::optional<std::string> bytecodes = layout.assemble();
  if (!bytecodes) return {.refusal = "have a jump of more than 32767 bytes"};

  std::string out;
  put_u2(out, code.max_stack + growth.stack);
  put_u2(out, code.max_locals + growth.locals);
  put_u4(out, bytecodes->size());
  out += *bytecodes;

  put_u2(out, code.handlers.size());
  for (const Code::Handler& handler : code.handlers) {
    for (const uint16_t bci : {handler.start, handler.end, handler.target}) put_u2(out, layout.moved(bci));
    put_u2(out, handler.caught_class);
  }

  std::string attributes;
  uint32_t kept = 0;
  for (const Code::Attribute& attribute : code.attributes) {
    const std::optional<std::string> body = moved_attribute(attribute, layout, major_version);
    if (!body) continue;
    put_u2(attributes, attribute.name_index);
    put_u4(attributes, body->size());
    attributes += *body;
    ++kept;
  }
  put_u2(out, kept);
  return {.body = out + attributes};
}

}  // namespace heapreel::classfile
