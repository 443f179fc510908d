#include "preload/agent/jvm_check.h"

#include <unistd.h>

#include <algorithm>

#include "base/covering.h"
#include "hotspot/vm/layout_check.h"
#include "preload/agent/stack_check.h"
#include "preload/pages/raw_syscall.h"

namespace heapreel::preload {
namespace {

using hotspot::Type;
using hotspot::Value;

constexpr jlong kPattern = 0x0123'4567'89ab'cdef;

Address own_thread(const hotspot::Vm& vm) {
  Address own;
  vm.threads.for_each([&](Address thread) {
    if (vm.threads.kernel_id(thread) == static_cast<uint32_t>(own_thread_id())) own = thread;
  });
  return own;
}

// Null if the call fails.
template <class Result, class... Arguments>
Result call_static(JNIEnv* env, Result (JNIEnv::*call)(jclass, jmethodID, ...), const char* class_name,
                   const char* name, const char* signature, Arguments... arguments) {
  jclass type = env->FindClass(class_name);
  jmethodID method = type == nullptr ? nullptr : env->GetStaticMethodID(type, name, signature);
  const Result result = method == nullptr ? Result{} : (env->*call)(type, method, arguments...);
  return env->ExceptionCheck() == JNI_TRUE ? Result{} : result;
}

Verdict thread_is_own(const Witness& witness) {
  const hotspot::ThreadList& threads = witness.vm.threads;
  jobject current = call_static(witness.env, &JNIEnv::CallStaticObjectMethod, "java/lang/Thread", "currentThread",
                                "()Ljava/lang/Thread;");
  if (current == nullptr) return Verdict::kCannotTell;
  return verdict_of(threads.is_java_thread(witness.thread) && !threads.runs_java(witness.thread) &&
                    threads.stack(witness.thread).contains(Address::of(&current)) &&
                    threads.object(witness.thread) == witness.address_of(current) &&
                    !threads.mounted_object(witness.thread));
}

Verdict arrays_and_strings_read_back(const Witness& witness) {
  JNIEnv* const env = witness.env;
  for (const std::u16string_view units : {u"caf\u00e9", u"\u20ac5"}) {
    jstring text = env->NewString(reinterpret_cast<const jchar*>(units.data()), static_cast<jsize>(units.size()));
    jobject texts = text == nullptr ? nullptr : env->NewObjectArray(3, env->GetObjectClass(text), text);
    if (texts == nullptr) return Verdict::kCannotTell;
    const auto elements = witness.fields.elements(witness.address_of(texts));
    if (!elements || elements->count != 3 || witness.fields.read(elements) != Value::of(witness.address_of(text)) ||
        !witness.fields.has_text(witness.address_of(text), units)) {
      return Verdict::kFails;
    }
  }
  jlongArray numbers = env->NewLongArray(5);
  if (numbers == nullptr) return Verdict::kCannotTell;
  env->SetLongArrayRegion(numbers, 0, 1, &kPattern);
  const auto elements = witness.fields.elements(witness.address_of(numbers));
  return verdict_of(elements && elements->count == 5 && witness.fields.read(elements) == Value{Type::kLong, kPattern});
}

Verdict fields_and_headers_read_back(const Witness& witness) {
  JNIEnv* const env = witness.env;
  jclass type = env->FindClass("java/lang/Long");
  jfieldID value = type == nullptr ? nullptr : env->GetFieldID(type, "value", "J");
  jobject box = value == nullptr ? nullptr : env->AllocObject(type);
  if (box == nullptr) return Verdict::kCannotTell;
  env->SetLongField(box, value, kPattern);
  const jint hash = call_static(env, &JNIEnv::CallStaticIntMethod, "java/lang/System", "identityHashCode",
                                "(Ljava/lang/Object;)I", box);
  if (hash == 0) return Verdict::kCannotTell;

  const Address object = witness.address_of(box);
  const Address klass = witness.objects.klass_of(object);
  const auto mark = witness.vm.structs.memory().load_or_zero<uint64_t>(object);
  return verdict_of(witness.fields.unbox(object) == Value{Type::kLong, kPattern} &&
                    witness.fields.read(witness.fields.static_field(klass, "MAX_VALUE")).integer() == INT64_MAX &&
                    witness.vm.classes.anchors(klass).mirror == witness.address_of(type) &&
                    witness.vm.model.identity_hash(mark) == hash && witness.vm.model.is_sound(mark));
}

Verdict new_object_is_in_a_space(const Witness& witness) {
  jobject fresh = witness.env->NewByteArray(1);
  if (fresh == nullptr) return Verdict::kCannotTell;
  std::vector<format::Space> spaces;
  witness.vm.heap.spaces(spaces);
  const format::Space* const space = covering(spaces, witness.address_of(fresh));
  // Flags can make the other collectors allocate among the old.
  return verdict_of(space != nullptr &&
                    (space->kind == format::SpaceKind::kEden || witness.vm.heap.collector() != format::Collector::kG1));
}

uint64_t size_at(const Witness& witness, Address object) {
  const hotspot::Shape shape = witness.objects.shape_of(witness.objects.klass_of(object));
  return witness.vm.model.measure(witness.vm.structs.memory(), object, shape).size;
}

// Objects fill the thread's allocation buffer up to its unused tail, and something else begins just after that.
Verdict buffer_is_walkable(const Witness& witness) {
  const hotspot::ThreadList& threads = witness.vm.threads;
  if (!witness.vm.structs.flag("UseTLAB")) return Verdict::kHolds;
  jobject fresh = witness.env->NewByteArray(1);
  if (fresh == nullptr) return Verdict::kCannotTell;
  Address position = threads.buffer_start(witness.thread);
  if (!position) return Verdict::kCannotTell;
  const AddressRange tail = threads.unused_buffer(witness.thread);
  if (tail.contains(witness.address_of(fresh))) return Verdict::kFails;
  for (uint64_t size = 1; position < tail.begin && size > 0; position += size) size = size_at(witness, position);

  std::vector<format::Space> spaces;
  witness.vm.heap.spaces(spaces);
  const format::Space* const space = covering(spaces, tail.begin);
  if (position != tail.begin || space == nullptr || tail.end > space->range.end) return Verdict::kFails;
  bool meets_next = tail.end == space->range.end || size_at(witness, tail.end) > 0;
  threads.for_each([&](Address thread) { meets_next |= threads.buffer_start(thread) == tail.end; });
  return verdict_of(meets_next);
}

// The VM's other threads run meanwhile, so a fact fails only if it keeps failing, with no collection to blame.
Verdict settle(JNIEnv* env, const hotspot::Vm& vm, FunctionRef<Verdict()> test) {
  constexpr int kMaxAttempts = 64;
  constexpr useconds_t kLongestWait = 256'000;
  useconds_t wait = 1000;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    // Both calls wait for a pause to end, so the counts enclose any that overlaps the test.
    const uint32_t collections = vm.heap.collections();
    const bool has_frame = env->PushLocalFrame(16) == JNI_OK;
    const Verdict verdict = has_frame ? test() : Verdict::kCannotTell;
    env->ExceptionClear();
    if (has_frame) env->PopLocalFrame(nullptr);
    if (vm.heap.collections() != collections) continue;
    if (verdict != Verdict::kFails || wait > kLongestWait) return verdict;
    usleep(std::exchange(wait, wait * 2));
  }
  return Verdict::kCannotTell;
}

}  // namespace

void check_jvm(JNIEnv* env, const hotspot::Vm& vm) {
  const bool is_tested = vm.structs.release().is_tested;
  const auto require = [&](const std::string& what, FunctionRef<Verdict()> test) {
    const Verdict verdict = settle(env, vm, test);
    if (verdict == Verdict::kFails) vm.structs.refuse("its " + what + " are not laid out as expected");
    if (verdict == Verdict::kCannotTell && !is_tested) vm.structs.refuse("its " + what + " could not be checked");
  };

  // Each relies on those before it.
  require("classes", [&] { return verdict_of(hotspot::mirrors_are_sound(vm)); });
  Witness witness{env, vm};
  require("threads", [&] {
    witness.thread = own_thread(vm);
    return witness.thread ? thread_is_own(witness) : Verdict::kFails;
  });
  require("arrays and strings", [&] { return arrays_and_strings_read_back(witness); });
  require("fields and headers", [&] { return fields_and_headers_read_back(witness); });
  require("heap spaces", [&] { return new_object_is_in_a_space(witness); });
  require("allocation buffers", [&] { return buffer_is_walkable(witness); });
  StackCheck stack(witness);
  require("stack frames", [&] { return stack.first_frames(); });
  if (!is_tested && vm.structs.flag("UseCompiler")) require("compiled frames", [&] { return stack.compiled_frames(); });
  require("compiled methods", [&] { return verdict_of(hotspot::compiled_code_is_sound(vm)); });
}

}  // namespace heapreel::preload
