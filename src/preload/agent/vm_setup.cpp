#include "preload/agent/vm_setup.h"

#include "base/trouble.h"
#include "memory/live_memory.h"
#include "preload/interpose/interpose.h"
#include "preload/interpose/signal_chain.h"

namespace heapreel::preload {
namespace {

void check_heap_can_be_forked(const hotspot::VmStructs& vm) {
  if (vm.flag("UseLargePages") && !vm.flag("UseTransparentHugePages")) {
    throw TroubleError(Trouble::kLargePages, "explicit large pages cannot be protected page by page");
  }
  if (vm.memory().pointer(vm.flag_address("AllocateHeapAt"))) {
    throw TroubleError(Trouble::kHeapInFile, "a heap in a shared file cannot be snapshotted");
  }
}

// Says whether it was off.
bool switch_on(Address flag) {
  return flag && !std::exchange(*static_cast<bool*>(memory::as_pointer(flag)), true);
}

}  // namespace

hotspot::SymbolLookup symbols_of(JavaVM* java) {
  Dl_info library{};
  void* const handle = dladdr(reinterpret_cast<void*>(java->functions->GetEnv), &library) != 0
                           ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                           : nullptr;
  if (handle == nullptr || real_dlsym()(handle, "gHotSpotVMStructs") == nullptr) {
    throw TroubleError(Trouble::kNotHotSpot, "this JVM is not HotSpot");
  }
  return [handle](const char* name) { return Address::of(real_dlsym()(handle, name)); };
}

std::unique_ptr<const hotspot::Vm> examine_vm(JavaVM* java) {
  static const auto* const memory = new memory::LiveMemory;
  const hotspot::SymbolLookup symbols = symbols_of(java);
  take_first_place_for_faults();
  auto vm = std::make_unique<const hotspot::Vm>(*memory, symbols);
  check_heap_can_be_forked(vm->structs);
  return vm;
}

void have_compilers_keep_notes(const hotspot::Vm& vm, FunctionRef<void()> meanwhile) {
  const bool lacked_positions = switch_on(vm.structs.flag_address("DebugNonSafepoints"));
  // JVMTI's capability to redefine classes asks for the list too, but comes only with the first start.
  switch_on(Address(vm.structs.get_or_zero("JvmtiExport::_can_hotswap_or_post_breakpoint")));
  meanwhile();
  if (lacked_positions) vm.code.note_code_without_positions();
}

std::string java_version(JNIEnv* env) {
  jclass system = env->FindClass("java/lang/System");
  jmethodID get_property = env->GetStaticMethodID(system, "getProperty", "(Ljava/lang/String;)Ljava/lang/String;");
  env->PushLocalFrame(4);
  auto* const version =
      static_cast<jstring>(env->CallStaticObjectMethod(system, get_property, env->NewStringUTF("java.version")));
  std::string text;
  if (env->ExceptionCheck() == JNI_FALSE && version != nullptr) {
    text.resize(env->GetStringUTFLength(version));
    env->GetStringUTFRegion(version, 0, env->GetStringLength(version), text.data());
  }
  env->ExceptionClear();
  env->PopLocalFrame(nullptr);
  env->DeleteLocalRef(system);
  return text;
}

}  // namespace heapreel::preload
