// Watches FIELD of CLASS as a debugger does, and only counts the events.

#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static _Atomic long events;

static void JNICALL on_class_prepare(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread, jclass type) {
  char* signature = NULL;
  if ((*jvmti)->GetClassSignature(jvmti, type, &signature, NULL) != JVMTI_ERROR_NONE) return;
  jint count = 0;
  jfieldID* fields = NULL;
  // GetFieldID would initialise the class.
  if (strcmp(signature, CLASS) == 0) (*jvmti)->GetClassFields(jvmti, type, &count, &fields);
  for (jint index = 0; index < count; ++index) {
    char* name = NULL;
    (*jvmti)->GetFieldName(jvmti, type, fields[index], &name, NULL, NULL);
    if (name != NULL && strcmp(name, FIELD) == 0) (*jvmti)->SetFieldModificationWatch(jvmti, type, fields[index]);
    (*jvmti)->Deallocate(jvmti, (unsigned char*)name);
  }
  (*jvmti)->Deallocate(jvmti, (unsigned char*)fields);
  (*jvmti)->Deallocate(jvmti, (unsigned char*)signature);
}

static void JNICALL on_modification(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread, jmethodID method, jlocation location,
                                    jclass type, jobject owner, jfieldID field, char kind, jvalue value) {
  ++events;
}

static void JNICALL on_death(jvmtiEnv* jvmti, JNIEnv* jni) {
  printf("events %ld\n", events);
  fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* reserved) {
  jvmtiEnv* jvmti = NULL;
  if ((*vm)->GetEnv(vm, (void**)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) return JNI_ERR;
  const jvmtiCapabilities needed = {.can_generate_field_modification_events = 1};
  const jvmtiEventCallbacks callbacks = {
      .ClassPrepare = on_class_prepare, .FieldModification = on_modification, .VMDeath = on_death};
  int failed =
      (*jvmti)->AddCapabilities(jvmti, &needed) || (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
  const jvmtiEvent wanted[] = {JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_FIELD_MODIFICATION, JVMTI_EVENT_VM_DEATH};
  for (size_t index = 0; index < sizeof wanted / sizeof *wanted; ++index) {
    failed |= (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, wanted[index], NULL);
  }
  return failed ? JNI_ERR : JNI_OK;
}
