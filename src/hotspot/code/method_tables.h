#pragma once

#include "hotspot/vm_structs.h"

namespace heapreel::hotspot {

// What the VM keeps of a method beside its names and bytecodes. After construction it is safe in the child.
class MethodTables {
 public:
  // An entry of the variable table, as the VM keeps it. Texts are indexes into the method's constant pool.
  struct Variable {
    uint16_t start, length, name, descriptor, generic_signature, slot;
  };

  // The first two are empty if the method has no such table.
  struct Tables {
    AddressRange handlers;
    AddressRange variables;
    Address pool;
    uint16_t signature = 0;
    bool is_static = false;
  };

  explicit MethodTables(const VmStructs& vm);

  Tables of(Address method) const;

  // Both err towards true.
  bool may_have_been_compiled(Address method) const;
  bool may_be_inlined_while_cold(Address method) const;

 private:
  uint64_t flag_named(std::string_view name) const;

  const VmStructs& vm_;
  const memory::Memory& memory_;
  uint64_t method_body_ = vm_.get("Method::_constMethod");
  uint64_t access_flags_ = vm_.get("Method::_access_flags");
  uint64_t body_words_ = vm_.get("ConstMethod::_constMethod_size");
  uint64_t body_flags_ = vm_.get("ConstMethod::_flags|ConstMethod::_flags._flags");
  uint64_t body_pool_ = vm_.get("ConstMethod::_constants");
  uint64_t body_signature_ = vm_.get("ConstMethod::_signature_index");
  uint64_t body_code_size_ = vm_.get("ConstMethod::_code_size");
  uint64_t has_annotations_ = flag_named("method_annotations") | flag_named("parameter_annotations") |
                              flag_named("type_annotations") | flag_named("default_annotations");
  uint64_t has_generic_signature_ = flag_named("generic_signature");
  uint64_t has_parameters_ = flag_named("method_parameters");
  uint64_t has_checked_exceptions_ = flag_named("checked_exceptions");
  uint64_t has_handlers_ = flag_named("exception_table");
  uint64_t has_variables_ = flag_named("localvariable_table");
  uint64_t profile_ = vm_.get("Method::_method_data");
  uint64_t code_ = vm_.get("Method::_code");
  uint64_t counters_ = vm_.get("Method::_method_counters");
  uint64_t calls_ = vm_.get("MethodCounters::_invocation_counter");
  uint64_t loops_ = vm_.get("MethodCounters::_backedge_counter");
  uint64_t count_shift_ = vm_.get_or_zero("InvocationCounter::count_shift");
  bool compiles_ = vm_.flag("UseCompiler");
  bool interprets_ = vm_.flag("UseInterpreter");
  uint64_t largest_inlined_ = 0;
};

}  // namespace heapreel::hotspot
