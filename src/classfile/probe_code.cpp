#include "classfile/probe_code.h"

#include "classfile/probe_class.h"
#include "classfile/stack_effect.h"

// The comments show the top of the operand stack after each line.

namespace heapreel::classfile {
namespace {

// The most that any sequence here stacks above its instruction's own operands.
constexpr uint32_t kExtraStack = 5;

constexpr std::string_view kObject = "Ljava/lang/Object;";

void emit(std::string& out, std::initializer_list<Opcode> opcodes) {
  for (const Opcode opcode : opcodes) put_u1(out, opcode);
}

void emit_with_local(std::string& out, Opcode opcode, uint16_t local) {
  if (local > UINT8_MAX) {
    emit(out, {kWide, opcode});
    put_u2(out, local);
  } else {
    emit(out, {opcode});
    put_u1(out, local);
  }
}

// The descriptor by which the probe takes a value of this type.
std::string_view passed_as(char type) {
  if (type == 'L' || type == '[') return kObject;
  if (type == 'F') return "F";
  if (type == 'J') return "J";
  if (type == 'D') return "D";
  if (type == 'Z' || type == 'B' || type == 'C' || type == 'S' || type == 'I') return "I";
  malformed("a field has an unknown type");
}

// The type that has the same bits and is not floating.
char raw_type(char type) {
  if (type == 'F') return 'I';
  return type == 'D' ? 'J' : type;
}

std::string_view field_peeker(char type) {
  if (type == 'Z' || type == 'B') return "peekByte";
  if (type == 'C' || type == 'S') return "peekShort";
  if (raw_type(type) == 'I') return "peekInt";
  return raw_type(type) == 'J' ? "peekLong" : "peekReference";
}

std::string method_type(std::initializer_list<std::string_view> parameters, std::string_view result) {
  std::string descriptor = "(";
  for (const std::string_view parameter : parameters) descriptor += parameter;
  return descriptor.append(")").append(result);
}

}  // namespace

Insertion ProbeCode::around_putfield(char type, uint32_t site) {
  Insertion code;
  if (slots_of(type) == 2) {
    spill(code.before, type);             // owner
    emit(code.before, {kDup, kDup});      // owner owner owner
    peek_field(code.before, type, site);  // owner owner old
    emit(code.before, {kDup2X1, kPop2});  // owner old owner
    unspill(code.before, type);           // owner old owner value
    unspill(code.after, type);            // owner old value
  } else {
    emit(code.before, {kDup2, kPop});          // owner value owner
    peek_field(code.before, type, site);       // owner value old
    emit(code.before, {kDupX2, kPop, kDup2});  // old owner value owner value
  }
  log_field(code.after, type, site);
  return code;
}

Insertion ProbeCode::around_putstatic(char type, uint16_t field_constant, uint32_t site) {
  Insertion code;
  emit(code.before, {kGetstatic});
  put_u2(code.before, field_constant);  // value old
  if (slots_of(type) == 2) {
    emit(code.before, {kDup2X2, kPop2, kDup2});  // old value value
  } else {
    emit(code.before, {kSwap, kDup});  // old value value
  }
  push_site(code.after, site);
  call(code.after, type == 'Z' ? "wroteBooleanStatic" : "wroteStatic",
       method_type({passed_as(type), passed_as(type), "I"}, "V"));
  return code;
}

Insertion ProbeCode::around_element_store(uint8_t opcode, uint32_t site) {
  constexpr std::string_view kArrays[] = {"[I", "[J", "[F", "[D", "[Ljava/lang/Object;", "[B", "[C", "[S"};
  const std::string_view array = kArrays[opcode - kIastore];
  const char type = array[1];
  const bool may_be_boolean = opcode == kBastore;
  const auto peek = [&](std::string& out) {
    call(out, may_be_boolean ? "peekByteElement" : "peekElement",
         method_type({may_be_boolean ? kObject : array, "I"}, passed_as(type)));
  };

  Insertion code;
  if (slots_of(type) == 2) {
    spill(code.before, type);             // array index
    emit(code.before, {kDup2, kDup2});    // array index array index array index
    peek(code.before);                    // array index array index old
    emit(code.before, {kDup2X2, kPop2});  // array index old array index
    unspill(code.before, type);           // array index old array index value
    unspill(code.after, type);            // array index old value
  } else {
    emit(code.before, {kDupX2, kPop});      // value array index
    emit(code.before, {kDup2X1, kDup2X1});  // array index array index value array index
    peek(code.before);                      // array index array index value old
    emit(code.before, {kDup2X2, kPop});     // array index value old array index value
  }
  push_site(code.after, site);
  call(code.after, may_be_boolean ? "wroteByteElement" : "wroteElement",
       method_type({kObject, "I", passed_as(type), passed_as(type), "I"}, "V"));
  return code;
}

std::string ProbeCode::after_early_store(char type, uint32_t site) {
  std::string code;
  if (slots_of(type) == 2) {
    emit(code, {kAload0, kLconst0, kAload0});  // owner old owner
  } else {
    emit(code, {passed_as(type) == kObject ? kAconstNull : kIconst0, kAload0, kAload0});  // old owner owner
  }
  // Unlike a getfield, this also has the site resolved.
  peek_field(code, type, site);
  log_field(code, raw_type(type), site);
  return code;
}

std::string ProbeCode::after_copy(uint32_t site) {
  std::string code;
  emit(code, {kDup});
  push_site(code, site);
  call(code, "copied", method_type({kObject, "I"}, "V"));
  return code;
}

FrameGrowth ProbeCode::growth() const {
  return {.stack = kExtraStack, .locals = has_spilled_ ? 2U : 0U};
}

void ProbeCode::peek_field(std::string& out, char type, uint32_t site) {
  push_site(out, site);
  call(out, field_peeker(type), method_type({kObject, "I"}, passed_as(raw_type(type))));
}

void ProbeCode::log_field(std::string& out, char type, uint32_t site) {
  const std::string_view old = passed_as(raw_type(type));
  push_site(out, site);
  call(out, type == 'Z' ? "wroteBooleanField" : "wroteField",
       slots_of(type) == 2 ? method_type({kObject, old, passed_as(type), "I"}, "V")
                           : method_type({old, kObject, passed_as(type), "I"}, "V"));
}

void ProbeCode::push_site(std::string& out, uint32_t site) {
  const bool is_short = site <= INT16_MAX;
  emit(out, {is_short ? kSipush : kLdcW});
  put_u2(out, is_short ? site : constants_.integer(site));
}

void ProbeCode::call(std::string& out, std::string_view name, std::string_view descriptor) {
  emit(out, {kInvokestatic});
  put_u2(out, constants_.method(kProbeClass, name, descriptor));
}

void ProbeCode::spill(std::string& out, char type) {
  has_spilled_ = true;
  emit_with_local(out, type == 'J' ? kLstore : kDstore, spill_);
}

void ProbeCode::unspill(std::string& out, char type) const {
  emit_with_local(out, type == 'J' ? kLload : kDload, spill_);
}

}  // namespace heapreel::classfile
