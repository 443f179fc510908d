#include "classfile/hooks.h"

#include "classfile/stack_map.h"

namespace heapreel::classfile {
namespace {

constexpr uint16_t kFirstVersionWithClassConstants = 49;

// The receiver counts.
uint32_t count_arguments(const Member& method) {
  const std::string_view descriptor = method.descriptor;
  uint32_t count = 1;
  for (size_t at = 1; at < descriptor.size() && descriptor[at] != ')'; ++at) {
    if (descriptor[at] != '[') ++count;
    if (descriptor[at] == 'L') at = std::min(descriptor.find(';', at), descriptor.size());
  }
  return count;
}

// Shrinkers reuse an argument's slot, or drop it from the stack map after its last use.
bool keeps_argument(const Member& method, const Code& code, uint32_t local) {
  bool keeps = true;
  for_each_instruction(code.bytecodes, [&](const Instruction& instruction) {
    const std::optional<LocalAccess> access = instruction.local_access();
    keeps &= !access || !access->is_store || access->local > local;
  });
  for (const Code::Attribute& attribute : code.attributes) {
    if (attribute.name == "StackMapTable") keeps &= keeps_locals(attribute.body, count_arguments(method), local + 1);
  }
  return keeps;
}

std::string load_subject(const ClassFile& file, const Member& method, const Code& code, const Hook& hook,
                         PoolAdditions& constants) {
  std::string out;
  const uint32_t local = static_cast<uint32_t>(hook.subject) - static_cast<uint32_t>(Hook::Subject::kReceiver);
  const bool is_argument = hook.subject >= Hook::Subject::kReceiver && (method.flags & Member::kStaticFlag) == 0;
  if (hook.subject == Hook::Subject::kOwnClass && file.major_version() >= kFirstVersionWithClassConstants) {
    put_u1(out, kLdcW);
    put_u2(out, constants.class_named(file.name()));
  } else if (is_argument && (hook.place == Hook::Place::kEntry || keeps_argument(method, code, local))) {
    put_u1(out, kAload0 + local);
  } else {
    put_u1(out, kAconstNull);
  }
  return out;
}

}  // namespace

ProbedClass add_hooks(const ClassFile& file, FunctionRef<std::vector<Hook>(const Member& method)> hooks_for) {
  ClassEditor editor(file);
  for (const Member& method : file.methods()) {
    const std::vector<Hook> hooks = method.code.empty() ? std::vector<Hook>() : hooks_for(method);
    if (hooks.empty()) continue;
    const Code code(method.code, file.pool());
    std::string on_entry;
    std::string on_return;
    for (const Hook& hook : hooks) {
      std::string& out = hook.place == Hook::Place::kEntry ? on_entry : on_return;
      out += load_subject(file, method, code, hook, editor.constants());
      put_u1(out, kLdcW);
      put_u2(out, editor.constants().integer(hook.site));
      put_u1(out, kInvokestatic);
      put_u2(out, editor.constants().method(kHookClass, kHookMethod, kHookDescriptor));
    }
    Insertions insertions;
    for_each_instruction(code.bytecodes, [&](const Instruction& instruction) {
      if (instruction.opcode() >= kIreturn && instruction.opcode() <= kReturn)
        insertions[instruction.bci()].before = on_return;
    });
    editor.replace(method, code, CodeLayout(code.bytecodes, insertions, on_entry), {.stack = 2});
  }
  return std::move(editor).finish();
}

// Each `new` of the class accounts for one call of its constructors.
bool delegates(const ClassFile& file, const Member& constructor) {
  const ConstantPool& pool = file.pool();
  int calls_left = 0;
  for_each_instruction(Code(constructor.code, pool).bytecodes, [&](const Instruction& instruction) {
    if (instruction.opcode() == kNew && pool.class_name(instruction.constant()) == file.name()) --calls_left;
    if (instruction.opcode() == kInvokespecial && pool.name_and_type(instruction.constant()).name == "<init>" &&
        pool.owner(instruction.constant()) == file.name()) {
      ++calls_left;
    }
  });
  return calls_left > 0;
}

}  // namespace heapreel::classfile
