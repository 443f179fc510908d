// As an agent, this plays a VM whose FollowReferences keeps an object's tag away from its address.

#include <jvmti.h>

#include <array>

namespace {

decltype(jvmtiInterface_1_::FollowReferences) follow_references = nullptr;
jvmtiHeapReferenceCallback report_reference = nullptr;

jint JNICALL report_moved(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo* info, jlong class_tag,
                          jlong referrer_class_tag, jlong size, jlong* tag, jlong* referrer_tag, jint length,
                          void* data) {
  std::array<jlong, 3> elsewhere = {0, 0, *tag};
  return report_reference(kind, info, class_tag, referrer_class_tag, size, &elsewhere[2], referrer_tag, length, data);
}

jvmtiError JNICALL follow_moved(jvmtiEnv* jvmti, jint filter, jclass type, jobject start,
                                const jvmtiHeapCallbacks* callbacks, const void* data) {
  jvmtiHeapCallbacks moved = *callbacks;
  report_reference = callbacks->heap_reference_callback;
  moved.heap_reference_callback = report_moved;
  return follow_references(jvmti, filter, type, start, &moved, data);
}

}  // namespace

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* /*options*/, void* /*reserved*/) {
  jvmtiEnv* jvmti = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
  // All environments share this table.
  auto* const functions = const_cast<jvmtiInterface_1_*>(jvmti->functions);
  follow_references = functions->FollowReferences;
  functions->FollowReferences = follow_moved;
  return JNI_OK;
}
