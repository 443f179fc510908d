#include "hotspot/vm/vm.h"

namespace heapreel::hotspot {
namespace {

format::ObjectLayout read_object_layout(const VmStructs& vm, const ClassReader& classes) {
  const auto number = [&](const char* names) { return vm.memory().load_or_zero<uint32_t>(vm.address(names)); };
  const auto pointer = [&](const char* names) { return vm.memory().pointer(vm.address(names)); };
  const Address chunk = vm.release().objects.has_stack_chunks ? classes.find("jdk/internal/vm/StackChunk") : Address();
  const bool compressed_klass = vm.compresses_classes();
  return {
      .jdk_major = vm.release().major,
      .alignment = std::max(8U, vm.memory().load_or_zero<uint32_t>(vm.flag_address("ObjectAlignmentInBytes"))),
      .compressed_oops = vm.flag("UseCompressedOops"),
      .oop_base = pointer("CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base"),
      .oop_shift = number("CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift"),
      .compressed_klass = compressed_klass,
      .klass_base = pointer("CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|"
                            "Universe::_narrow_klass._base"),
      .klass_shift = !compressed_klass
                         ? 0
                         : number("CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|"
                                  "Universe::_narrow_klass._shift"),
      .compact_klass_shift =
          static_cast<uint32_t>(vm.flag("UseCompactObjectHeaders") ? vm.get("markWord::klass_shift") : 0),
      .hash_shift = static_cast<uint32_t>(vm.find("markWord::hash_shift").value_or(vm.release().objects.hash_shift)),
      .mirror_klass_offset = number("java_lang_Class::_klass_offset"),
      .mirror_size_offset = number("java_lang_Class::_oop_size_offset"),
      .chunk_size_offset = chunk ? classes.field_offset(chunk, "size") : 0,
  };
}

}  // namespace

Vm::Vm(const memory::Memory& memory, const SymbolLookup& lookup)
    : structs(memory, lookup), layout(read_object_layout(structs, classes)) {
  if (!model.is_possible()) structs.refuse("its object layout has an impossible alignment or shift");
}

}  // namespace heapreel::hotspot
