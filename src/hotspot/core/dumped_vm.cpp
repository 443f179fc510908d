#include "hotspot/core/dumped_vm.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "hotspot/core/jni_handles.h"
#include "hotspot/vm/layout_check.h"
#include "hotspot/vm/thread_records.h"

namespace heapreel::hotspot {
namespace {

using memory::CoreMemory;
using Extents = std::set<const CoreMemory::Extent*>;

// Corrupt structures can name the same bytes again and again.
constexpr size_t kMaxRecordsSize = 1 << 30;

class LimitedSink final : public format::RecordSink {
 public:
  explicit LimitedSink(std::string what) : what_(std::move(what)) {}
  const std::string& bytes() const { return records_.bytes(); }

  char* reserve(size_t size) override {
    if (bytes().size() + size > kMaxRecordsSize) throw Error("the JVM's " + what_ + " exceed the limit of 1 GiB");
    return records_.reserve(size);
  }

 private:
  std::string what_;
  format::StringSink records_;
};

std::string describe(const CoreMemory& core, const Extents& missing) {
  constexpr size_t kMaxNamed = 3;
  std::string text;
  size_t named = 0;
  for (auto extent = missing.begin(); extent != missing.end() && named < kMaxNamed; ++extent) {
    text += (named++ == 0 ? "" : "; ") + core.describe_missing(**extent);
  }
  if (missing.size() > named) text += "; and " + std::to_string(missing.size() - named) + " more ranges";
  return text;
}

// The VM's structures read a missing pointer as null, which would pass for a shorter list of classes or regions.
void require_no_misses(const CoreMemory& core, const std::string& what) {
  if (const Extents missing = core.take_misses(); !missing.empty()) {
    throw Error("cannot read " + what + " in " + core.file().path() + ": " + describe(core, missing));
  }
}

const memory::LoadedImage* find_libjvm(const CoreMemory& core) {
  for (const CoreMemory::Module& module : core.modules()) {
    core.take_misses();
    const bool named = module.path.find("/libjvm.so") != std::string::npos;
    if ((named || module.path.empty()) && module.image.exported_symbol(core, "gHotSpotVMStructs")) return &module.image;
    if (named) require_no_misses(core, "the JVM");
  }

  // Not even its header may be there.
  core.take_misses();
  for (const memory::FileMapping& mapping : core.file().file_mappings()) {
    if (mapping.path.find("/libjvm.so") == std::string::npos) continue;
    core.load<char>(mapping.range.begin);
    require_no_misses(core, "the JVM");
    throw Error("the JVM in " + core.file().path() + " is not HotSpot: it does not export gHotSpotVMStructs");
  }
  if (core.file().file_mappings().empty() && !core.file().truncation().empty()) {
    Extents lost;
    for (const CoreMemory::Extent& extent : core.extents()) {
      if (extent.source == CoreMemory::Source::kCutOff) lost.insert(&extent);
    }
    if (!lost.empty()) throw Error("cannot find a JVM in " + core.file().path() + ": " + describe(core, lost));
  }
  return nullptr;
}

// A core allows fewer checks than a running JVM. They are kept for these releases, as damage can fail them too.
void check_untested_release(const Vm& vm) {
  if (!mirrors_are_sound(vm)) vm.structs.refuse("its classes and objects are not laid out as expected");
  if (!compiled_code_is_sound(vm)) vm.structs.refuse("its compiled methods are not laid out as expected");
}

std::string read_classes(const Vm& vm) {
  LimitedSink records("classes");
  std::vector<char> scratch(ClassReader::kScratchSize);
  // Half-linked or corrupt lists can lead to a class again and again.
  std::unordered_set<Address> seen;
  vm.classes.for_each([&](Address klass) {
    if (!seen.insert(klass).second) return;
    records.put(vm.classes.describe(klass, scratch));
    records.put(vm.classes.anchors(klass));
  });
  return records.bytes();
}

Interrupted interrupted_at(const user_regs_struct& at) {
  return {Address(at.rip),
          {at.rax, at.rcx, at.rdx, at.rbx, at.rsp, at.rbp, at.rsi, at.rdi, at.r8, at.r9, at.r10, at.r11, at.r12, at.r13,
           at.r14, at.r15, at.eflags}};
}

std::string read_roots(const CoreMemory& core, const Vm& vm, std::span<const format::Space> spaces) {
  LimitedSink records("stacks and roots");
  const auto add_handle = [&](format::RootKind kind, Address object, Address thread) {
    if (object.value % kWordSize == 0 && vm.heap.reserved().contains(object)) {
      records.put(format::Root{kind, object, thread});
    }
  };
  std::unordered_map<uint32_t, Interrupted> registers;
  for (const memory::CoreThread& thread : core.file().threads())
    registers[thread.id] = interrupted_at(thread.registers);
  // Taken from outside a container, a core numbers threads differently from the VM. The stack pointer still tells.
  const auto registers_of = [&](Address thread) -> const Interrupted* {
    const AddressRange stack = vm.threads.stack(thread);
    const auto on_stack = [&](const auto& each) {
      return stack.contains(Address(each.second.registers[format::kRsp]));
    };
    auto found = registers.find(vm.threads.kernel_id(thread));
    if (found == registers.end() || !on_stack(*found))
      found = std::find_if(registers.begin(), registers.end(), on_stack);
    return found != registers.end() ? &found->second : nullptr;
  };

  const auto stacks = std::make_unique<ThreadRecords>(vm, spaces, ThreadRecords::Roots::kFromStacks, records);
  std::unordered_set<Address> seen;
  vm.threads.for_each([&](Address thread) {
    if (!seen.insert(thread).second) return;
    stacks->write(thread, registers_of(thread));
    for_each_jni_local(vm.structs, thread, [&](Address object) {
      add_handle(format::RootKind::kJniLocal, object, vm.threads.object(thread));
    });
  });
  for_each_jni_global(vm.structs, [&](Address object) { add_handle(format::RootKind::kJniGlobal, object, {}); });
  return records.bytes();
}

// The extents that overlap `range` and cannot be read. gcore gives a mapping that it leaves out no extent at all, so
// the holes between extents go to `holes`.
void find_missing(const CoreMemory& core, AddressRange range, Extents& missing, std::vector<AddressRange>& holes) {
  const auto& extents = core.extents();
  auto extent = std::partition_point(extents.begin(), extents.end(),
                                     [&](const CoreMemory::Extent& each) { return each.range.end <= range.begin; });
  for (; extent != extents.end() && extent->range.begin < range.end; range.begin = (extent++)->range.end) {
    if (range.begin < extent->range.begin) holes.push_back({range.begin, extent->range.begin});
    if (!core.load<char>(std::min(range.end, extent->range.end) - 1)) missing.insert(&*extent);
  }
  if (!range.empty()) holes.push_back(range);
}

void check_heap(const CoreMemory& core, std::span<const format::Space> spaces, DumpedVm& dumped) {
  Extents missing;
  std::vector<AddressRange> holes;
  for (const format::Space& space : spaces) find_missing(core, space.range, missing, holes);
  const std::string start = "part of the Java heap cannot be read, so objects are missing from every answer: ";
  if (!missing.empty()) dumped.warnings.push_back(start + describe(core, missing));
  if (!holes.empty()) {
    dumped.warnings.push_back(
        start + to_string(holes[0].begin) + "-" + to_string(holes[0].end) + " is not in the core" +
        (holes.size() > 1 ? ", nor are " + std::to_string(holes.size() - 1) + " more ranges" : ""));
  }
  dumped.heap_is_whole = missing.empty() && holes.empty();
}

}  // namespace

std::optional<DumpedVm> read_dumped_vm(const CoreMemory& core) {
  const memory::LoadedImage* libjvm = find_libjvm(core);
  if (libjvm == nullptr) return std::nullopt;

  std::optional<Vm> vm;
  try {
    vm.emplace(core, [&](const char* name) { return libjvm->exported_symbol(core, name); });
    if (!vm->structs.release().is_tested) check_untested_release(*vm);
  } catch (const Error&) {
    require_no_misses(core, "the JVM");
    throw;
  }
  std::vector<format::Space> spaces;
  std::vector<format::Gap> gaps;
  vm->heap.spaces(spaces);
  vm->heap.gaps(spaces, gaps);
  format::StringSink layout;
  for (const format::Space& space : spaces) layout.put(space);
  for (const format::Gap& gap : gaps) layout.put(gap);
  DumpedVm dumped{.layout = vm->layout,
                  .heap = vm->heap.reserved(),
                  .heap_object = core.pointer(vm->structs.address("Universe::_collectedHeap")),
                  .collections = vm->heap.collections(),
                  .layout_records = layout.bytes(),
                  .class_records = read_classes(*vm)};
  require_no_misses(core, "the JVM's classes and tables");

  dumped.root_records = read_roots(core, *vm, spaces);
  Extents missing_stacks = core.take_misses();
  // A stack walk follows guesses, which often lead to memory that was reserved and never used.
  std::erase_if(missing_stacks, [](const auto* extent) { return extent->source != CoreMemory::Source::kCutOff; });
  if (!missing_stacks.empty()) dumped.warnings.push_back("stacks may be incomplete: " + describe(core, missing_stacks));

  check_heap(core, spaces, dumped);
  const auto collecting = vm->structs.find("CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active");
  if (collecting && core.load_or_zero<uint8_t>(dumped.heap_object + *collecting) != 0) {
    dumped.heap_is_whole = false;
    dumped.warnings.emplace_back("the core was taken during a collection, so objects may be missing or appear twice");
  }
  return dumped;
}

}  // namespace heapreel::hotspot
