#include "preload/epochs/safepoint.h"

#include <unordered_map>

namespace heapreel::preload {
namespace {

using format::RootKind;

// Returns whether to go on to the next root.
using RootVisitor = FunctionRef<bool(jvmtiHeapReferenceKind, const jvmtiHeapReferenceInfo*, jlong size, jlong* tag)>;

void visit_roots(jvmtiEnv* jvmti, jint filter, RootVisitor visit) {
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_reference_callback = [](jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, jlong, jlong,
                                         jlong size, jlong* tag, jlong*, jint, void* visitor) noexcept -> jint {
    return (*static_cast<RootVisitor*>(visitor))(kind, info, size, tag) ? 0 : JVMTI_VISIT_ABORT;
  };
  check_jvmti(jvmti->FollowReferences(filter, nullptr, nullptr, &callbacks, &visit), "FollowReferences");
}

// JVMTI hides addresses, but the tag lies in a private structure, just after the object's address and size.
Address object_beside(const hotspot::Release& release, const jlong* tag, jlong size) {
  return tag[release.tag.size] == size ? Address(tag[release.tag.object]) : Address();
}

}  // namespace

void check_jvmti(jvmtiError result, const char* call) {
  if (result != JVMTI_ERROR_NONE)
    throw Error(std::string("the VM refused ") + call + " with JVMTI error " + std::to_string(result));
}

void Safepoint::run(JNIEnv* env, FunctionRef<void()> action) const {
  // The filter spares compiled frames from deoptimisation, but then only a tagged root reaches us. The first thread
  // comes first. Should that one end meanwhile, ours still comes before the VM would walk the whole heap.
  jint count = 0;
  jthread* threads = nullptr;
  jthread self = nullptr;
  if (env->PushLocalFrame(16) != JNI_OK) return env->ExceptionClear();
  if (jvmti_->GetAllThreads(&count, &threads) == JVMTI_ERROR_NONE) {
    if (count > 0) jvmti_->SetTag(threads[0], 1);
    jvmti_->Deallocate(reinterpret_cast<unsigned char*>(threads));
  }
  jvmti_->GetCurrentThread(&self);
  const jvmtiError tagged = jvmti_->SetTag(self, 1);
  env->PopLocalFrame(nullptr);
  check_jvmti(tagged, "SetTag");

  visit_roots(jvmti_, JVMTI_HEAP_FILTER_UNTAGGED, [&](auto...) {
    action();
    return false;
  });
}

void Safepoint::run_with_roots(FunctionRef<void(std::optional<format::Bytes>)> action) const {
  format::StringSink roots;
  bool is_whole = true;
  std::unordered_map<jlong, Address> threads_by_id;
  visit_roots(jvmti_, 0, [&](jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, jlong size, jlong* tag) {
    // Stacks and JNI globals come first. An abort any later would cost a pass over the whole heap before JDK 21.
    if (kind == JVMTI_HEAP_REFERENCE_SYSTEM_CLASS) {
      // The thread that asks is a root, so a list with none came in another order.
      action(is_whole && !threads_by_id.empty() ? std::optional<format::Bytes>(roots.bytes()) : std::nullopt);
      return false;
    }
    format::Root root{RootKind::kOther, object_beside(vm_.structs.release(), tag, size)};
    is_whole = is_whole && vm_.heap.reserved().contains(root.object) && objects_.klass_of(root.object);
    if (!is_whole) return true;
    if (kind == JVMTI_HEAP_REFERENCE_THREAD || kind == JVMTI_HEAP_REFERENCE_OTHER) {
      // A mounted virtual thread comes as "other", just before its frames.
      threads_by_id.emplace(objects_.thread_id(root.object), root.object);
      if (kind == JVMTI_HEAP_REFERENCE_THREAD) root = {RootKind::kThread, root.object, root.object};
    } else if (kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL) {
      const auto& local = info->stack_local;
      root = {RootKind::kStackLocal, root.object, threads_by_id[local.thread_id], local.depth, local.slot};
    } else if (kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL) {
      root = {RootKind::kJniLocal, root.object, threads_by_id[info->jni_local.thread_id], info->jni_local.depth};
    } else if (kind == JVMTI_HEAP_REFERENCE_JNI_GLOBAL) {
      root.kind = RootKind::kJniGlobal;
    }
    roots.put(root);
    return true;
  });
}

}  // namespace heapreel::preload
