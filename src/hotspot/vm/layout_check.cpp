#include "hotspot/vm/layout_check.h"

namespace heapreel::hotspot {
namespace {

constexpr int kClassesToCheck = 64;
constexpr int kMethodsToCheck = 16;
constexpr int kPointsToCheck = 32;

// The VM may be making or freeing one or two of the things that are checked, while a wrong layout spoils most.
struct Tally {
  void add(bool holds) { ++(holds ? held : failed); }
  int total() const { return held + failed; }
  bool mostly_held() const { return failed * 4 <= held; }

  int held = 0;
  int failed = 0;
};

bool leads_to_bytecodes(const Vm& vm, const Blob& blob, const DebugPoint& point) {
  if (!vm.code.is_sound(blob, point)) return false;
  const Scope scope = vm.code.scope(blob, point.scope).value_or(Scope{});
  const auto bytecodes = vm.metadata.bytecodes(scope.method);
  return bytecodes && (scope.bci <= 0 || static_cast<uint64_t>(scope.bci) < bytecodes->size());
}

bool is_sound_method(const Vm& vm, const Blob& blob) {
  if (!vm.metadata.bytecodes(vm.code.method(blob)) || !vm.code.has_point_table(blob)) return false;
  Address pc = vm.code.code_begin(blob);
  for (int count = 0; count < kPointsToCheck; ++count) {
    const auto point = vm.code.point_from(blob, pc);
    if (!point) break;
    pc = vm.code.code_begin(blob) + point->pc_offset + 1;
    // A point at the very end of the code is just past the blob.
    const auto holder = vm.code.find(pc - 2);
    if (!holder || holder->address != blob.address || !leads_to_bytecodes(vm, blob, *point)) return false;
  }
  return true;
}

}  // namespace

bool mirrors_are_sound(const Vm& vm) {
  const memory::Memory& memory = vm.structs.memory();
  Tally tally;
  vm.classes.for_each([&](Address klass) {
    const Address mirror = tally.total() < kClassesToCheck ? vm.classes.anchors(klass).mirror : Address();
    if (!mirror) return;
    const Address mirror_klass = vm.model.klass_of(memory, mirror);
    Shape shape = vm.classes.shape(mirror_klass);
    shape.kind = Shape::Kind::kMirror;
    const uint64_t size = vm.model.measure(memory, mirror, shape).size;
    tally.add(vm.heap.reserved().contains(mirror) && vm.classes.is_named(mirror_klass, "java/lang/Class") &&
              memory.pointer(mirror + vm.layout.mirror_klass_offset) == klass && size > 0 &&
              vm.heap.reserved().contains(mirror + size - 1));
  });
  return tally.total() == kClassesToCheck && tally.mostly_held();
}

bool compiled_code_is_sound(const Vm& vm) {
  Tally tally;
  vm.code.for_each_blob([&](const Blob& blob) {
    if (blob.kind == Blob::Kind::kMethod && vm.code.method(blob)) tally.add(is_sound_method(vm, blob));
    return tally.total() < kMethodsToCheck;
  });
  return tally.mostly_held();
}

}  // namespace heapreel::hotspot
