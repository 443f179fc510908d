#include "preload/agent/stack_check.h"

#include <unistd.h>

#include <algorithm>

#include "preload/agent/probe_class.h"

namespace heapreel::preload {
namespace {

using hotspot::JavaFrame;

StackCheck* running_check = nullptr;

}  // namespace

bool archives_classes(const hotspot::VmStructs& vm) {
  const auto is_set = [&](const char* name) { return static_cast<bool>(vm.memory().pointer(vm.flag_address(name))); };
  return vm.flag("RecordDynamicDumpInfo") || is_set("ArchiveClassesAtExit") || is_set("AOTCacheOutput") ||
         is_set("AOTConfiguration");
}

StackCheck::StackCheck(const Witness& witness) : witness_(witness) {
  running_check = this;
  if (archives_classes(witness.vm.structs)) return;
  JNIEnv* const env = witness.env;
  const std::string file = probe::class_file();
  class_ = env->DefineClass(probe::kClassName, nullptr, reinterpret_cast<const jbyte*>(file.data()),
                            static_cast<jsize>(file.size()));
  const JNINativeMethod method{const_cast<char*>("look"), const_cast<char*>("()V"), reinterpret_cast<void*>(&look)};
  if (class_ != nullptr && env->RegisterNatives(class_, &method, 1) == JNI_OK) {
    outer_ = env->GetMethodID(class_, "outer", "()V");
  }
  env->ExceptionClear();
}

StackCheck::~StackCheck() {
  running_check = nullptr;
  witness_.env->DeleteLocalRef(class_);
}

void JNICALL StackCheck::look(JNIEnv* /*env*/, jclass /*probe*/) {
  if (running_check != nullptr && running_check->should_walk_) running_check->walk();
}

bool StackCheck::is_at(const JavaFrame& frame, std::string_view method, int32_t line) const {
  std::array<char, 256> buffer;
  hotspot::NameBuffer names(buffer);
  const format::Frame place = witness_.vm.metadata.describe(frame.method, frame.bci, names);
  return place.class_name == probe::kClassName && place.method == method && place.line == line;
}

// Only the interpreter is sure to have resolved the field and the call, and to hold `this`.
bool StackCheck::holds_what_it_ran(const JavaFrame& outer, const JavaFrame& inner) const {
  const hotspot::Vm& vm = witness_.vm;
  if (outer.bci != probe::kCallBci) return false;
  if (outer.tier != format::Tier::kInterpreted) return true;
  const Address instance = witness_.address_of(instance_);
  const auto link = witness_.fields.field(instance, "link");
  hotspot::NameBuffer no_names({});
  const format::Frame store = vm.metadata.describe(outer.method, probe::kStoreBci, no_names);
  return link && witness_.fields.read(link).address() == instance && instance + store.field_offset == link->first &&
         store.field_holder == witness_.objects.klass_of(instance) &&
         vm.metadata.callee_at(outer.method, probe::kCallBci) == inner.method &&
         vm.structs.memory().pointer(vm.stacks.interpreted_locals(outer)) == instance;
}

void StackCheck::walk() {
  std::array<JavaFrame, 8> frames;
  size_t depth = 0;
  const format::StackStatus status = witness_.vm.stacks.walk(witness_.thread, nullptr, [&](const JavaFrame& frame) {
    frames[depth++] = frame;
    return depth < frames.size();
  });
  holds_ = status == format::StackStatus::kComplete && depth >= 3 && frames[0].tier == format::Tier::kNative;
  if (!holds_) return;
  const JavaFrame& outer = frames[depth - 1];
  was_compiled_ = outer.tier != format::Tier::kInterpreted;
  // Another agent may have rewritten the class, and then only the walk itself can be judged.
  if (witness_.vm.metadata.bytecodes(outer.method).value_or(AddressRange{}).size() > probe::kOuterSize) return;
  holds_ = is_at(frames[depth - 2], "inner", probe::kInnerLine) && is_at(outer, "outer", probe::kCallLine) &&
           holds_what_it_ran(outer, frames[depth - 2]);
}

bool StackCheck::run(int calls) {
  JNIEnv* const env = witness_.env;
  instance_ = outer_ == nullptr ? nullptr : env->AllocObject(class_);
  if (instance_ == nullptr) return false;
  holds_ = was_compiled_ = false;
  for (; calls > 0; --calls) {
    should_walk_ = calls == 1;
    env->CallVoidMethod(instance_, outer_);
    if (env->ExceptionCheck() == JNI_TRUE) return false;
  }
  env->DeleteLocalRef(instance_);
  return true;
}

Verdict StackCheck::first_frames() {
  return run(1) ? verdict_of(holds_) : Verdict::kCannotTell;
}

Verdict StackCheck::compiled_frames() {
  constexpr int kRounds = 2000;
  constexpr int kCallsPerRound = 500;
  for (int round = 0; round < kRounds && run(kCallsPerRound); ++round) {
    if (!holds_ || was_compiled_) return verdict_of(holds_);
    usleep(1000);
  }
  return Verdict::kCannotTell;
}

}  // namespace heapreel::preload
